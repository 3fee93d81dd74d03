"""What languages other than English say around a phone number."""

import re

import phonenumbers

from kubelore.hooks.redaction.patterns import Folded

# In lower case and without accents, as a folded text has them.
LATIN = (
    r"(?:mobil)?telefo+n(?:[eoiu]|um|nummer|nr|szam)?|(?:handy|mobil|ruf)(?:nummer|nr)|\bhandy|\bmovil|cell?ulare?"
    r"|telemovel|\bmobiel|puhelin(?:numero)?|\btlf|\btelp(?:on)?|telepon|(?:no|nomor) hp|dien thoai|\bsdt"
    r"|\b(?:mi|meu|mon|mio) numero"
)
LATIN_LINKS = "le|ist|lautet|es|est|e|ar|er|to|la|adalah|numero|numaram|numarasi|nummer|saya|cua toi"

_WORDS = (
    "电话|電話|手机|手機|手提|座机|传真|傳真|热线|联系方式|联络|聯絡|致电|拨打|撥打|回电|携帯|ケータイ|連絡先|ファックス"
    "|전화|휴대폰|핸드폰|연락처|팩스|โทร(?:ศัพท์)?|เบอร์|มือถือ|फ़ोन|फोन|मोबाइल|ফোন|মোবাইল"
    "|هاتف|جوال|موبايل|موبایل|تلفن|تليفون|טלפון|נייד"
    r"|(?i:\b(?:телефон|тел\b|моб(?:\b|ильн|ільн)|сотов|(?:по|пере)?звони|τηλ|κινητ)[^\W\d]{0,6})"
)
_LINKS = (
    "号码|號碼|番号|번호|号|號|是|为|為|改|成|到|至|は|が|を|へ|の|는|은|가|이|로|คือ|ที่|नंबर|है|নম্বর|هو|رقم|ي|ك|שלי|הוא"
    "|мне|по|номеру?|на|μου|είναι"
)
_NAMED_BEFORE = re.compile(rf"(?:{_WORDS})(?>{_LINKS}|\W){{0,10}}+(?:\d[\d -]{{6,14}}(?:\W|[或和]){{1,3}})*\Z")
_NAMED_AFTER = re.compile(rf"(?:\W|まで|[にへ请請おご]|으?로|번){{1,4}}(?:{_WORDS}|연락|連絡|联系)(?!.{{0,6}}\d)")
_NAMED_OTHERWISE = re.compile(
    r"(?:[单單编編账帳卡型序列水]号|[單編帳卡型]號|番号|번호|コード|金额|金額|금액|时间戳|(?i:id|заказ\w{0,2}|сч[её]т\w?))(?:[是为為は는은]|\W){0,4}\Z"
)
_UNIT_AFTER = re.compile(" ?(?:[元円원人件个個次명개]|字节|バイト|บาท|руб)")
HEADING = rf"(?:{_WORDS})(?:号码|號碼|番号| ?번호|号)?"
_REGIONS = [
    (re.compile("[\u3040-\u30ff]"), ["JP"]),
    (re.compile("[\uac00-\ud7af]"), ["KR"]),
    (re.compile("[\u4e00-\u9fff]"), ["CN", "TW", "JP"]),
    (re.compile("[\u0e00-\u0e7f]"), ["TH"]),
    (re.compile("[\u0400-\u04ff]"), ["RU", "UA"]),
]
_REACH = 48


def in_other_scripts(folded: Folded, start: int, end: int, number: str) -> bool | None:
    """Whether a number is a phone's, or None if no word in another script than the Latin says so either way."""
    before, after = folded.source[max(0, start - _REACH) : start], folded.source[end : end + 16]
    if before.isascii() and after.isascii():
        return None
    if _UNIT_AFTER.match(after):
        return False
    if _NAMED_BEFORE.search(before):
        return True
    if _NAMED_OTHERWISE.search(before):
        return False
    beside = before[-4:] + after[:4]
    regions = next((regions for script, regions in _REGIONS if script.search(beside)), [])
    return True if _NAMED_AFTER.match(after) or any(_is_dialled(number, region) for region in regions) else None


def _is_dialled(number: str, region: str) -> bool:
    """Many bare numbers are valid somewhere, so it must have every digit that a local would dial."""
    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return False
    national = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
    digits = phonenumbers.normalize_digits_only(number)
    is_whole = len(digits) >= 9 and digits == phonenumbers.normalize_digits_only(national)
    return is_whole and phonenumbers.is_valid_number(parsed)
