#include "text/analysis/string_list.hpp"

#include <algorithm>
#include <vector>

#include "columnar/error.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/folding.hpp"

namespace winnow {
namespace {

static_assert(uint64_t{kMaxStrings} * kStringGap < uint64_t{1} << kPositionBits);

[[noreturn]] void throw_too_large() {
  throw Error(Error::Kind::LimitExceeded,
              "an array or a jsonb value is too large to be indexed, scored or highlighted",
              "The limit is " + std::to_string(kMaxStrings) +
                  " strings, and 24 million words in as many. Use a part of the value.");
}

// Lays the tokens of one string after another out on one line of positions.
class StringTokens {
 public:
  explicit StringTokens(const TokenConsumer& consume) : consume_(consume) {}

  void start(size_t offset, std::string_view scope) {
    offset_ = static_cast<uint32_t>(offset);
    scope_ = scope;
    if (end_ > first_) first_ = end_ + kStringGap;
  }

  // The analyzer lets a consumer read past a term's end, and so does this.
  void add(std::span<const Token> tokens) {
    size_t size = kMaxTermBytes;
    for (const Token& token : tokens) size += scope_.size() + token.term.size();
    scoped_terms_.resize(size);
    char* room = scoped_terms_.data();
    placed_.clear();
    for (Token token : tokens) {
      end_ = std::max(end_, first_ + token.position + token.width);
      if (end_ > uint64_t{1} << kPositionBits) throw_too_large();
      token.position += static_cast<uint32_t>(first_);
      token.begin += offset_;
      token.end += offset_;
      placed_.push_back(token);
      if (scope_.empty()) continue;
      char* const term = room;
      room = std::copy(scope_.begin(), scope_.end(), room);
      room = std::copy(token.term.begin(), token.term.end(), room);
      token.term = {term, room};
      token.role = Role::Form;
      placed_.push_back(token);
    }
    consume_(placed_);
  }

 private:
  const TokenConsumer& consume_;
  uint32_t offset_ = 0;
  std::string_view scope_;
  uint64_t first_ = 0;  // the position at which the string begins
  uint64_t end_ = 0;    // of the tokens so far
  std::string scoped_terms_;
  std::vector<Token> placed_;
};

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

// A long path is shortened as a long word is. Going from dot to dot, a query and a row do so alike.
std::string scope_under(std::string_view scope, std::string_view key) {
  std::string path(path_of(scope));
  std::string longer;
  do {
    check_interrupts();
    longer.assign(path).append(path.empty() ? "" : ".").append(take_until(key, '.'));
    std::replace(longer.begin(), longer.end(), kScopeMark, '?');  // SQL_ASCII has any bytes
    fold_to_term(longer, {}, path);
  } while (!key.empty());
  return kScopeMark + path + kScopeMark;
}

void StringListWriter::add(std::string_view string, std::string_view scope) {
  if (string.empty()) return;
  if (++count_ > kMaxStrings) throw_too_large();
  text_.append(scope).append(1, '\0').append(string).append(1, '\0');
}

void for_each_string(std::string_view list,
                     const std::function<void(std::string_view, std::string_view)>& visit) {
  for (list.remove_prefix(1); !list.empty();) {
    check_interrupts();
    const std::string_view scope = take_until(list, '\0');
    visit(take_until(list, '\0'), scope);
  }
}

void analyze_strings(Analyzer& analyzer, std::string_view text, const TokenConsumer& consume) {
  if (!is_string_list(text)) {
    analyzer.analyze(text, consume);
    return;
  }
  StringTokens tokens(consume);
  const TokenConsumer add = [&tokens](std::span<const Token> some) { tokens.add(some); };
  for_each_string(text, [&](std::string_view string, std::string_view scope) {
    tokens.start(string.data() - text.data(), scope);
    analyzer.analyze(string, add);
  });
}

}  // namespace winnow
