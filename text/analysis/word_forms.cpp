#include "text/analysis/word_forms.hpp"

#include <algorithm>
#include <span>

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

std::vector<std::string_view> words_of(std::span<const WordList> lists, std::string_view language) {
  std::vector<std::string_view> words;
  for (const WordList& list : lists) {
    if (list.language != language) continue;
    for (size_t at = 0; at < list.words.size();) {
      const size_t end = std::min(list.words.find(' ', at), list.words.size());
      words.push_back(list.words.substr(at, end - at));
      at = end + 1;
    }
  }
  return words;
}

}  // namespace

std::vector<std::string_view> elisions_of(std::string_view language) {
  return words_of(kElisions, language);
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
