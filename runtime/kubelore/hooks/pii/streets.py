"""Street addresses: a street is found by the word for its kind, then widened to the flat, the town and the postcode."""

import re
from collections.abc import Iterator

from kubelore.hooks.redaction.patterns import Folded, Pattern


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_PLAIN_KINDS = _any("street road avenue boulevard lane terrace highway parkway crescent rd ave blvd hwy pkwy")
_KINDS = _any(
    "Street Str St Road Rd Avenue Ave Av Boulevard Blvd Lane Ln Drive Dr Court Ct Place Pl Square Sq Terrace Way"
    " Highway Hwy Parkway Pkwy Crescent Close Circle Cir Trail Alley Row Walk Gardens Grove Hill Heights Park Plaza"
    " Parade Quay Mews Loop Pike Ridge Crossing Estate Wharf Esplanade Turnpike Green Meadows?"
)
_LEADING_KINDS = _any(
    r"rue avenue av\. avda\.? boulevard bd\.? chemin impasse allee quai cours rua trg avenida travessa alameda"
    r" praca estrada calle carrer carretera ctra\. camino paseo c/ viale vicolo piazza piazzale corso strada"
    r" ul\. ulica aleja al\. ulitsa jalan jl\."
)
_AMBIGUOUS_LEADING_KINDS = _any(r"Via Largo Plaza Place Route R\.")
_TRAILING_KINDS = _any(
    r"strasse strase str\. weg gasse platz allee damm ufer straat laan plein gracht kade dreef singel gade vej vei"
    r" veien vegen veg gata gatan vagen stien stigur straeti braut vegur katu [a-z]ntie kuja polku"
)
_SEPARATE_KINDS = _any(
    r"u\. ut utca utja ter krt\. korut rkp\. kapu tee mnt pst terrasse alle torg plass vag iela gatve ulice cesta"
    r" namesti sokak caddesi"
)
_PARTICLE = _any("de del dels della delle dei degli di da das do dos du des la las le les los el van von der den am an")
_NAME = r"(?:[dl]')?[A-Z][A-Za-z'-]{0,30}\.?"
_NAMES = rf"(?:{_PARTICLE} )*{_NAME}(?: (?:{_PARTICLE} )*{_NAME}){{0,4}}"
_NUMBER = r"\d{1,6}[A-Za-z]?(?:[/-]\d{1,4})?\b"
_UNIT = rf"(?:(?i:apt|apartment|suite|ste|unit|flat|floor|room)\.? ?#?|#){_NUMBER}"

_STREETS = [
    Pattern(pattern)
    for pattern in (
        rf"\b{_NUMBER},? (?:(?:{_NAME}|\d+(?:st|nd|rd|th)) ){{1,4}}(?:{_KINDS}|{_KINDS.upper()})\b(?: [NS]?[EW]\b)?",
        rf"(?i)\b{_NUMBER} (?:[a-z]{{3,}} |\d+(?:st|nd|rd|th) ){{1,2}}(?:{_PLAIN_KINDS}|st)\b",
        rf"\b(?:(?i:{_LEADING_KINDS})|{_AMBIGUOUS_LEADING_KINDS}) {_NAMES},? {_NUMBER}",
        rf"\b{_NUMBER},? (?:(?i:{_LEADING_KINDS})|{_AMBIGUOUS_LEADING_KINDS}) {_NAMES}"
        rf"|\b{_NUMBER},? (?i:rue|avenue|boulevard|chemin) (?:{_PARTICLE} )*[a-z]{{3,}}",
        rf"\b(?:{_NAME} ){{0,2}}(?:[A-Z][A-Za-z-]+{_TRAILING_KINDS}|{_NAME} (?i:{_TRAILING_KINDS})) {_NUMBER}"
        rf"|\b[a-z]{{3,}}(?:strasse|strase|straat|gatan|gade|katu|veien) {_NUMBER}",
        rf"\b{_NAMES} (?:[a-z]+ )?{_SEPARATE_KINDS} {_NUMBER}|\b{_NAMES}s gate {_NUMBER}",
        r"(?i)\b(?:p\.? ?o\.? box|post ?box|postfach|postbus|postboks|apartado) \d+"
        r"|\b(?:(?:psc|unit) \d+,? box \d+|us(?:s|ns|nv|cgc) [a-z]+)[\s,]+[adf]po a[aep] \d{5}",
        rf"\b(?:{_NAMES} {_NUMBER}\.?,?\s+|{_NUMBER} {_NAMES},?\s+)?(?:Apt|Apartment|Suite)\.? #?{_NUMBER}",
        rf"\b(?:the )?corner of (?:{_NUMBER} )?{_NAMES}(?: {_NUMBER})?\.? (?:and|&) (?:{_NUMBER} )?{_NAMES}",
        # A numbered name above or before a town and a postcode.
        rf"\b(?:{_NUMBER} )?{_NAMES} {_NUMBER},?[ \r]?\n ?(?:{_NAMES}[\s,]{{1,4}}){{1,3}}\d{{4,6}}\b(?: {_NAMES})?"
        rf"|\b{_NAMES} {_NUMBER},\s{{1,3}}\d{{4,5}} {_NAMES}",
        rf"\b{_NAMES} (?:Street|Avenue|Boulevard|Road)\b",
        # With no word for the kind of street, it takes a word that announces an address.
        r"(?i:address(?:es)?(?: is)?|(?:lives?|living|resides?|located) (?:at|on)|(?:ship|deliver)\w* to)[\s:\x00\"]+"
        rf"((?:{_NUMBER} )*(?:{_NUMBER} {_NAMES}|{_NAMES} {_NUMBER}))",
        r"(?i:zip|postal|(?:zip|postal|post)[ _]?code)(?: is)?[\s:\x00\"=]+(\d{4,6}(?:-\d{3,4})?|\d{2,3}[ -]\d{2,3}"
        r"|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d])\b",
    )
]
_NOT_A_STREET = re.compile(
    r"(?i)^\d+ (?:\w+ )?(?:the|and|for|per|off|miles?|blocks?|minutes?|hours?|lanes?|down|from) "
    r"|^\d+ (?:years?|months?|weeks?|days?|more|other|click|press) |^(?:place order|route table) "
    r"|^(?:line|row|column|page|step|index|offset|position|port|queue|node|slot) \d+$"
    r"|\b(?:(?:one|two) way|(?:google|hard|flash|usb) drive|test suite)\b"
)
_OTHER_KIND = re.compile(
    r"(?i)(?:\b(?:test|step|option)|(?:\bip|mail|memory|\bmac|server|wallet)[ _]address\w*(?: is)?)\W+\Z"
)
_COUNTED = re.compile(r" (?:files|bytes|[kKMG]i?B|times|items|map)\b")

_HEAD = re.compile(rf"(?<![\w$.:/-])(?:{_UNIT},? )?(?:\d{{1,6}},? ){{0,2}}\Z")
_WORD = rf"(?:(?:{_PARTICLE} )*(?:St\. |[A-Z][A-Za-z'-]{{0,30}}\b|\([A-Z][a-z]+\)))"
_POSTCODE = r"(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]|\d{2,6}(?:-\d{3,4})?)\b(?![:/.-]\d)"
_GAP = r"\.?(?:[ ,>]{0,3}\r?\n){0,2}[ ,>]{0,4}"
_PLACE = rf"(?:{_WORD}|{_POSTCODE})(?> ?(?:{_WORD}|{_POSTCODE})){{0,5}}+"
# A town is capitalised words and postcodes that fill their line or clause, where a sentence goes on in lower case.
_TAIL = re.compile(
    rf"{_GAP}{_UNIT}"
    rf"|(?:\.?,|\.?[ \r]?\n| ){_GAP}"
    rf"(?:{_PLACE}(?=[,.?!;)\"\r\n\x00]|$| [\r\n])|(?:{_WORD} ){{0,5}}{_POSTCODE}(?<=\w{{3}}))"
)
_MOST_TAILS = 7


def streets(folded: Folded) -> Iterator[tuple[int, int]]:
    for pattern in _STREETS:
        for start, end, text in pattern.find(folded):
            is_other = _OTHER_KIND.search(folded.before(start, 24)) or _COUNTED.match(folded.text, end)
            if not is_other and not _NOT_A_STREET.search(text):
                yield _widened(folded.text, start, end - text.endswith("."))


def _widened(text: str, start: int, end: int) -> tuple[int, int]:
    if head := _HEAD.search(text, max(0, start - 32), start):
        start = head.start()
    for _ in range(_MOST_TAILS):
        if not (tail := _TAIL.match(text, end)):
            break
        end = tail.end()
    return start, end
