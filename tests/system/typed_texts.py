"""Sentences to type, by the language that an index of them has."""

import os
import random
from collections import defaultdict
from pathlib import Path

OWN = {
    "arabic": ["والمكتبات العامة تفتح أبوابها للطلاب", "سيكتبون رسالتهم بالقلم"],
    "armenian": ["Գրադարաններում կարդացողները շատանում են"],
    "basque": ["Liburutegietako irakurleentzat gordetzen dituzte"],
    "catalan": ["L'organització d'aquestes biblioteques avançava ràpidament"],
    "danish": ["Bibliotekernes åbningstider ændres på søndagene"],
    "dutch": [
        "De mogelijkheden van 's lands bibliotheken groeien",
        "Een grote maan, zo'n rood huis",
    ],
    "english": [
        "Gone with the Wind",
        "Dying skies: we'll see what's happily generalized",
        "The Wi-Fi router's 128GB card costs $1,299.50 (v2.10)",
        "Don't mail jo.marsh@example.com about C++ or snake_case",
        "ORANGE NOTES, then AT&T",
    ],
    "finnish": ["Kirjastoissammekin luetaan kauneimpia runoja", "Ystävällisyydestään tunnettu"],
    "french": [
        "L'homme qu'elle aimait lisait jusqu'à minuit",
        "Lorsqu'ils finissaient, les chevaux",
    ],
    "german": ["Die Häuser der größten Möglichkeiten", "Freundlicherweise an der Straßenecke"],
    "greek": ["Οι βιβλιοθήκες άνοιγαν χρησιμοποιώντας κλειδιά"],
    "hindi": ["लड़कियाँ पुस्तकालयों में पढ़ती रहेंगी"],
    "hungarian": ["A könyvtárainkban olvasóinknak almát adtak"],
    "indonesian": ["Mereka menuliskan pembelajarannya di perpustakaan"],
    "irish": ["Tá na leabharlanna i mBaile Átha Cliath ag an bhfear"],
    "italian": ["Nell'antica biblioteca leggevano dell'amicizia, portandoglielo"],
    "lithuanian": ["Bibliotekose skaitančiųjų daugėjo vasaromis"],
    "nepali": ["विद्यार्थीहरूलाई पुस्तकालयमा पढाइन्छ"],
    "norwegian": ["Bibliotekenes muligheter er størst på søndagene"],
    "portuguese": ["As organizações compravam-lhe pães rapidamente"],
    "romanian": ["Bibliotecilor le-au fost împrumutate cărțile"],
    "russian": ["Читавшиеся книги возвращаются в Docker containers", "Ёлки красивейшими огнями"],
    "serbian": ["Библиотекама припадају најлепше књиге", "Čitaocima su dostupne lijepe knjige"],
    "spanish": ["Las informaciones llegaban rápidamente, diciéndoselo", "¿Quién bebió té?"],
    "swedish": ["Bibliotekens möjligheter är störst på söndagarna"],
    "tamil": ["மாணவர்களுக்கு நூலகங்களில் படிக்கிறார்கள்", "நிரப்பப்படுவதாயிருத்தல்"],
    "turkish": [
        "İstanbul'daki kitaplarımızdan okuyormuşsunuz",
        "IŞIĞIN çocuklarıydılar",
        "Intel ILE",
    ],
    "yiddish": ["די ביבליאָטעקן האָבן געלייענט ביכער"],
    "none": [
        "数据库的备份需要信用卡支付",
        "ワイヤレスイヤホンのサーバーを再起動した",
        "모든 사람은 권리를 가진다",
        "ความเหลื่อมล้ำทางการศึกษา",
        "Thư viện mở cửa buổi tối",
        "vie\u0323\u0302n đê\u0300u co\u0301 ที่ซึ่ง",
        "ကြီးမည\u103a\u1037 စွန\u1037\u103aလွှတ် ก\u0e49\u0e38ง",
        "کتاب\u200cها را می\u200cخوانم",
        "הספרייה פתוחה בערב",
    ],
}

LANGUAGES = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "nl": "dutch",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}


def excerpts(count, length=40):
    """So many from each language of the real texts, if WINNOW_DATA has those."""
    found = defaultdict(list)
    if "WINNOW_DATA" not in os.environ:
        return found
    paragraphs = defaultdict(list)
    for name in ("unicode/multilingual.tsv", "xquad/paragraphs.tsv"):
        for line in (Path(os.environ["WINNOW_DATA"]) / name).read_text().splitlines():
            tag, *_, text = line.split("\t")
            paragraphs[tag.partition("-")[0]].append(text)
    rng = random.Random(0)
    for tag, texts in paragraphs.items():
        for text in rng.choices(texts, k=count):
            start = text.rfind(" ", 0, rng.randrange(len(text))) + 1
            end = text.find(" ", start + length, start + 2 * length)
            found[LANGUAGES.get(tag, "none")].append(text[start : max(end, start + length)])
    return found
