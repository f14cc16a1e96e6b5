#include "text/analysis/word_forms.hpp"

#include <algorithm>
#include <span>

#include "text/analysis/literals.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

struct WordList {
  std::string_view language;
  std::string_view words;  // separated by spaces
};

constexpr WordList kElisions[] = {
    {"catalan", "d l m n s t"},
    {"french", "c d j jusqu l lorsqu m n puisqu qu quoiqu s t"},
    {"italian", "agl all c coll d dagl dall degl dell gl l m negl nell pell s sugl sull t un v"},
};

// Those that the first version of the analyzer lacked.
constexpr WordList kFurtherElisions[] = {
    {"french", "ç entr presqu z"},
    {"irish", "b d m"},
    {"italian",
     "alcun altr anch bell brav buon cent ch ciascun codest com cos cotest dev dov foss gliel "
     "grand "
     "mezz n neanch nessun nient null pover qual qualch qualcos qualcun quand quant quarant quell "
     "quest sant senz sott st stess tant trent tutt vent"},
    {"portuguese", "d"},
};

constexpr WordList kClitics[] = {
    {"catalan", "hi ho l ls m n ns s t"},
    {"dutch", "s"},
    {"english", "d ll m re s ve"},
    {"german", "s"},
};

constexpr WordList kStopwords[] = {
    {"arabic",
     "في من إلى على عن مع بين عند حتى منذ بعد قبل حول خلال ضد لدى نحو و ف ب ل ك أو أم ثم "
     "بل لكن أن إن أنه أنها لأن إذا إذ لو كي حيث كما أما إلا لا لم لن ما ليس قد لقد سوف هو "
     "هي هم هن هما أنا نحن أنت أنتم هذا هذه ذلك تلك هؤلاء هنا هناك الذي التي الذين اللذان "
     "اللتان اللاتي كان كانت كانوا يكون تكون تم يتم كل بعض أي أية غير أيضا له لها لهم به "
     "بها فيه فيها منه منها عليه عليها إليه إليها عنه عنها هل ماذا متى أين كيف كم لماذا "
     "وفي ومن وعلى وإلى وقد وهو وهي وأن ولا ولم وما وكان وكانت ولكن والذي والتي وهذا وهذه "
     "فقد فإن بأن"},
    {"english",
     "ain't amn't aren't can't couldn't daren't didn't doesn't don't hadn't hasn't haven't isn't "
     "let's mayn't mightn't mustn't needn't oughtn't shan't shouldn't wasn't weren't won't "
     "wouldn't"},
    {"hindi",
     "का की के को में से पर तक ने लिए द्वारा साथ और या एवं तथा लेकिन परंतु कि तो भी ही न "
     "नहीं यदि अगर है हैं था थी थे हो होता होती होते होने हुआ हुई हुए गया गई गए गयी जाता "
     "जाती जाते किया किए कर करता करती करते करना करने रहा रही रहे एक यह वह ये वे इस उस इन "
     "उन इसे उसे इसका इसकी इसके उसका उसकी उसके उनका उनकी उनके उन्हें उन्होंने मैं हम आप "
     "अपना अपनी अपने जो जिस जिन जिसे जिसमें जब तब यहाँ वहाँ जहाँ कोई कुछ किसी क्या कौन किस "
     "किसे किसने किसका किसकी किसके किन कब कहाँ क्यों कैसे कितना कितनी कितने सा सी "
     "इसमें इससे इसने उसमें उससे उसने इनका इनकी इनके इन्हें इनमें इनसे इन्होंने उनमें उनसे "
     "जिसका जिसकी जिसके जिसने जिससे जिनका जिनकी जिनके जिन्हें जिनमें जिनसे जिन्होंने किसको "
     "किसमें किससे किनका किनकी किनके किन्हें मुझे मेरा मेरी मेरे हमें हमारा हमारी हमारे तुम "
     "आपका आपकी आपके इतना इतनी इतने ऐसा ऐसी ऐसे जैसा जैसी जैसे कैसा कैसी थीं हूँ हों होगा होगी "
     "होंगे होना हुईं गईं गये जा जाना जाने जाए किये करें सकता सकती सकते लिये "
     "वाला वाली वाले बाद पहले बीच बारे ऊपर नीचे अंदर दौरान फिर अब सभी सब अन्य अधिक केवल बहुत "
     "क्योंकि जबकि"},
    {"russian",
     "какое какие какого какому каким каком какую каких какими каков какова каково каковы "
     "который которая которое которые которого которому которым котором которой которую которых "
     "которыми кого кому кем ком чему чей чья чье чьи сколько скольких почему откуда это эта этим "
     "этих этими этому та те ту той тому тех теми такая такое такие такого таким таком таких "
     "свой своя свое свои своего своему своим своем своей своих своими ими нею ними также"},
    {"turkish",
     "bir ben sen onlar bunu bunun buna bunlar onu onun ona kendi olan olarak olduğu "
     "olduğunu idi dir ancak fakat kadar göre değil mi hangi hangisi kaç kimdir kimin "
     "nedir neydi neyi neler nelerdir neye neyin neyle kime kimi kimler kimdi nere nereye nereden "
     "nerededir "
     "hangileri hangisidir kaçtır bunda bundan bunları bunların onda ondan onları onların onlara "
     "şunu şunun tarafından dolayı rağmen karşı beri itibaren üzere hakkında boyunca önce sonra"},
};

constexpr std::string_view kKoreanParticles =
    "에서부터 으로부터 에게서 에서는 에서도 에서의 으로는 으로서 으로써 이라고 이라는 입니다 "
    "까지 께서 라고 라는 로는 로서 로써 마다 보다 부터 에게 에는 에도 에서 으로 이나 이다 이랑 "
    "처럼 "
    "하고 한테 가 과 는 도 랑 로 를 만 에 와 은 을 의 이";

constexpr WordList kEndings[] = {
    {"arabic", "ة ات ان ون ين ها هم هما هن كم نا ية وا"},
    {"armenian", "ներ ների ները երի ություն ության ական ում ով ից"},
    {"basque", "ak aren arekin etan etako tasun tzea tzen garri keta"},
    {"catalan", "es ment ments ació acions itat itats ador adora able ista isme ant ada ades ar"},
    {"danish", "e en er et ene erne ernes ende ede ens ers ets hed heden heder ig lig elig"},
    {"dutch", "e en ene s se end ende ing ingen ig ige lijk lijke baar bare heid heden"},
    {"english",
     "e s y ed es ly er al ic ies ied ing ings ingly edly eed ers ally ical ically icate "
     "icated icating ication ications icative icity ance ances ancy ence ences ency able ably "
     "ability "
     "abilities ible ibly ibility ility ant ants antly ent ents ently ement ements ment ments "
     "ism isms ate ates ated ately ating ation ations ational ationally ative atively ator ators "
     "ity ities ous ously ousness ive ives ively iveness ivity ize izes ized izer izers izing "
     "ization izations ion ions ional ionally ioned ioning ionality ality alities alism alize "
     "alized alizing alization ful fully fulness ness iness ily ier ered ering erate erated "
     "erating eration erations erator ying ogy"},
    {"estonian", "d de le lt st ga ks sse tele dest mine mise nud tud vad sid"},
    {"finnish",
     "n t ssa ssä sta stä lla llä lta ltä lle ksi na nä jen ien iden issa issä ista istä illa illä "
     "ille kin kaan nsa nsä mme nne seen"},
    {"french",
     "e s es é ée és ées er ez ir ie ies it ait ais aient ant ante ants antes ent era erai erait "
     "eraient eront erons ions iez èrent issant issent issait issement ement ements ation ations "
     "ateur ateurs atrice ance ances ence ences ique iques iquement isme ismes iste istes able "
     "ables ité ités if ive ives ivement eux euse euses eusement aux amment emment ière ières"},
    {"german",
     "e s em en er es ern est st end ende enden ung ungen ig ige igen iger iges ik isch ische "
     "ischen lich liche lichen licher liches lichkeit heit heiten keit keiten igkeit nisse erin"},
    {"greek", "οσ ου ων ουσ εσ ησ ασ ματα ματοσ ματων ικοσ ικη ικο ουμε ετε ουν οντασ οτητα"},
    {"hindi", "ों ें ियों ियां ता ती ते ना ने कर ेगा ेगी"},
    {"hungarian",
     "ok ek ak ban ben nak nek val vel ból ből ról ről tól től hoz hez ra re ba be nál nél ért "
     "okat eket ként unk ünk"},
    {"indonesian", "an kan i nya lah kah pun ku mu annya kannya"},
    {"irish", "acht achta eacht eachta amh adh aíocht aithe each ach"},
    {"italian",
     "a e i o are ere ire ato ata ati ate ito ita iti ite uto uta ando endo ano ono iamo ava avano "
     "eranno erebbe azione azioni atore atori atrice amento amenti imento amente mente anza enza "
     "ico ica ici iche ismo ista isti abile ibile ità ivo iva oso osa ante anti"},
    {"lithuanian", "as is us ys ai ams ais uose oje ėje ių os ės imas ymas iams omis"},
    {"nepali", "हरू हरु लाई ले को का की मा बाट एको ेको"},
    {"norwegian", "a e en er et ene ende ede ane ens ers ets het heten heter ig lig elig ast"},
    {"portuguese",
     "a e o as es os ar er ir ado ada ados adas ido ida idos idas ando endo indo am em amos emos "
     "ava avam aram eram aria ação ações ador adora adores amento amentos imento amente mente "
     "idade idades ico ica ismo ista ável ível ivo iva oso osa ância ência ante"},
    {"romanian", "ul ului ele ilor elor ile ea are ere ire ând ește itate ități ator abil ism ist"},
    {"russian",
     "а е и о у ы ь ю я ам ами ах ев ей ем ие ий ия ию ием иями иях ов ой ом ям ями ях ая ое ые ый "
     "ым ыми ых ого ому ую его ему ими их ать ять ить еть ет ит ют ут ят ешь ишь ал ала али ил ила "
     "или ает ают ует уют ться тся лся лась лись ость ости остью ный ная ное ные нный ющий вший"},
    {"serbian", "a e i u om ima ama og ovi ova ati iti anje enje osti ski ska"},
    {"spanish",
     "a e o as es os ar er ir ado ada ados adas ido ida idos idas ando iendo an en amos emos imos "
     "aba aban aron ieron ía ían ará arán aría ación aciones ador adora adores amiento amientos "
     "imiento imientos amente mente idad idades ico ica icos icas ismo ista istas able ables ible "
     "ivo iva oso osa ancia encia ante antes anza"},
    {"swedish",
     "a e ar er or en et arna erna orna ande ade are aste ens erns het heten heter ig lig"},
    {"tamil", "கள் களை களில் க்கு ில் ின் ால் ும் ுடன்"},
    {"turkish",
     "lar ler ları leri ların lerin larda lerde lardan lerden da de dan den ın in un ün nın nin "
     "dır dir mış miş ımız imiz ında inde"},
    {"yiddish", "ן ען ער עס ים ות ונג ונגען דיק"},
};

std::vector<std::string_view> split(std::string_view list) {
  std::vector<std::string_view> words;
  for (size_t at = 0; at < list.size();) {
    const size_t end = std::min(list.find(' ', at), list.size());
    words.push_back(list.substr(at, end - at));
    at = end + 1;
  }
  return words;
}

std::vector<std::string_view> words_of(std::span<const WordList> lists, std::string_view language) {
  const auto list = std::ranges::find(lists, language, &WordList::language);
  return split(list == lists.end() ? "" : list->words);
}

bool contains(const std::vector<std::string_view>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

ApostropheRules::ApostropheRules(std::string_view language, bool is_first_version)
    : elisions_(words_of(kElisions, language)),
      ends_name_(language == "turkish" && !is_first_version) {
  if (is_first_version) return;
  std::ranges::copy(words_of(kFurtherElisions, language), std::back_inserter(elisions_));
  clitics_ = words_of(kClitics, language);
}

bool ApostropheRules::is_inner(std::string_view before, std::string_view after) const {
  if (ends_name_) return count_characters(before) > 1;  // unlike O'Brien
  if (!elisions_.empty() && contains(elisions_, before == "Ç" ? "ç" : lower_ascii(before))) {
    return true;
  }
  if (clitics_.empty()) return false;
  const std::string clitic = lower_ascii(after);
  return contains(clitics_, clitic) || clitic == "t";  // "can't" is not "can"
}

void ApostropheRules::remove_elision(std::string& word) const {
  if (elisions_.empty()) return;
  const size_t apostrophe = word.find('\'');
  if (apostrophe != std::string::npos && contains(elisions_, {word.data(), apostrophe})) {
    word.erase(0, apostrophe + 1);
  }
}

void ApostropheRules::remove_clitic(std::string& word) const {
  if (ends_name_) {
    size_t second = 0;
    if (!word.empty()) next_character(word, second);
    word.resize(std::min(word.find('\'', second + 1), word.size()));
  }
  for (size_t at = 0; !clitics_.empty() && (at = word.rfind('\'')) != std::string::npos;) {
    if (at == 0 || !contains(clitics_, std::string_view(word).substr(at + 1))) break;
    word.resize(at);
  }
}

void remove_arabic_article(std::string& word) {
  constexpr size_t kMinRootCharacters = 2;
  static const std::vector<std::string_view> kArticles =
      split("ال بال كال لل وال وبال وكال ولل فال فبال فكال فلل");
  for (const std::string_view article : kArticles) {
    if (!word.starts_with(article)) continue;
    if (count_characters(word) >= count_characters(article) + kMinRootCharacters) {
      word.erase(0, article.size());
    }
    return;
  }
}

void restore_root(std::string_view language, std::string_view word, std::string& stem) {
  constexpr size_t kRootCharacters = 3;
  if ((language != "hindi" && language != "turkish") || count_characters(stem) > 1) return;
  const std::u32string letters = decode_utf8(word);
  if (letters.size() > kRootCharacters) stem = encode_utf8(letters.substr(0, kRootCharacters));
}

void unify_hindi_spelling(std::string& stem) {
  constexpr char32_t kVirama = U'\u094D';
  constexpr char32_t kAnusvara = U'\u0902';
  constexpr std::u32string_view kNasals = U"ङञणनम";
  constexpr std::u32string_view kSemivowels = U"ङञणनमयरलवह";
  constexpr std::u32string_view kLongVowels = U"\u0940\u0942\u0908\u090A\u0949\u0911";
  constexpr std::u32string_view kShortVowels = U"\u093F\u0941\u0907\u0909\u093E\u0906";
  const std::u32string written = decode_utf8(stem);
  std::u32string unified;
  for (size_t i = 0; i < written.size(); ++i) {
    const size_t vowel = kLongVowels.find(written[i]);
    if (written[i] != kVirama || i == 0) {
      unified += vowel == std::u32string_view::npos ? written[i] : kShortVowels[vowel];
    } else if (kNasals.find(written[i - 1]) != std::u32string_view::npos &&
               i + 1 < written.size() &&
               kSemivowels.find(written[i + 1]) == std::u32string_view::npos) {
      unified.back() = kAnusvara;
    }
  }
  stem = encode_utf8(unified);
}

std::vector<std::string_view> stopwords_of(std::string_view language) {
  return words_of(kStopwords, language);
}

std::vector<std::string_view> unstemmed_languages() {
  return split("burmese chinese japanese khmer korean lao thai vietnamese");
}

bool has_other_script(std::string_view language) {
  return contains(split("arabic armenian burmese chinese greek hindi japanese khmer korean lao "
                        "nepali russian tamil thai yiddish"),
                  language);
}

std::string_view without_particle(std::string_view word) {
  static const std::vector<std::string_view> kParticles = split(kKoreanParticles);
  const auto rest = [word](std::string_view ending, size_t min_characters) {
    const std::string_view root = word.substr(0, word.size() - ending.size());
    return word.ends_with(ending) && count_characters(root) >= min_characters ? root : "";
  };
  for (const std::string_view particle : kParticles) {
    if (const std::string_view root = rest(particle, 2); !root.empty()) return root;
  }
  const std::string_view root = rest("ー", 3);
  return root.empty() ? word : root;
}

std::vector<std::string_view> endings_of(std::string_view language) {
  return words_of(kEndings, language);
}

// The English stemmer takes off a leading apostrophe, and otherwise changes only what ends so.
bool may_have_ending(std::string_view language, std::string_view word) {
  if (language != "english" || word.size() < 2 || word[0] == '\'' || !is_ascii(word)) return true;
  const char before = word[word.size() - 2];
  switch (word.back()) {
    case '\'':
    case 'e':
    case 'i':
    case 's':
    case 'y':
      return true;
    case 'c':
      return before == 'i';
    case 'd':
      return before == 'e';
    case 'g':
      return before == 'n';
    case 'l':
      return before == 'a' || before == 'l' || before == 'u';
    case 'm':
      return before == 's';
    case 'n':
      return before == 'o';
    case 'r':
      return before == 'e' || before == 'o';
    case 't':
      return before == 'n' || before == 's';
    default:
      return false;
  }
}

}  // namespace winnow
