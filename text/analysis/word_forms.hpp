// What stemmers do not tell about a language: its apostrophes, stop words and word endings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace winnow {

// What an apostrophe attaches to a word, and is no part of it: the l of l'homme, the s of John's.
class ApostropheRules {
 public:
  explicit ApostropheRules(std::string_view language, bool is_first_version = false);

  // Whether the apostrophe between these, as they are written, is one that the others deal with.
  bool is_inner(std::string_view before, std::string_view after) const;

  // These take a word in lower case.
  void remove_elision(std::string& word) const;
  void remove_clitic(std::string& word) const;

 private:
  std::vector<std::string_view> elisions_;
  std::vector<std::string_view> clitics_;
  bool ends_name_;  // as in Turkish, whatever follows
};

// Before stemming. Snowball takes a word with the article for a noun, and the same word without it
// for a verb, and so gives them two stems.
void remove_arabic_article(std::string& word);

// After stemming. Snowball may take all of a short word for an ending but its first letter.
void restore_root(std::string_view language, std::string_view word, std::string& stem);

// After stemming. Writers vary in the length of vowels, in conjuncts and in how they show a nasal.
void unify_hindi_spelling(std::string& stem);

// Those that PostgreSQL's list lacks, if it has one for the language.
std::vector<std::string_view> stopwords_of(std::string_view language);

// Languages that Snowball has no stemmer for, since their words hardly change.
std::vector<std::string_view> unstemmed_languages();

// Whether an ASCII word in such a text is foreign, and so most likely English.
bool has_other_script(std::string_view language);

// The word without the end that its other spellings lack: a Korean particle, or the long vowel of a
// word in katakana. It takes a word as it is written.
std::string_view without_particle(std::string_view word);

// Endings that the language's stemmer removes or rewrites. They let a query guess at the whole
// word behind a half-typed or misspelt one.
std::vector<std::string_view> endings_of(std::string_view language);

// False only for a folded word that the language's stemmer is known to leave as it is. That is
// true of most names, numbers and hashes, and much cheaper to find out here.
bool may_have_ending(std::string_view language, std::string_view word);

}  // namespace winnow
