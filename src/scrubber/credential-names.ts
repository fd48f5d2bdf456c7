/** Which names and labels say that a value is a credential. */

/** These name a credential wherever they stand in a name, unless a word that describes it follows. */
const CLEAR_WORDS = [
  "pass(?:word|wd|code|phrase)|pwd|secret|token|otp|totp|mfa|2fa|cvv|cvc|csc|ssn|jwt|authorization|cookie|credentials?",
  "csrf|xsrf|sectok|wpnonce|sessid|phpsessid|jsessionid|session_?id|logged_in_[a-f\\d]+",
  "(?:api|access|private|secret)_?key|(?:card|cc)_?(?:number|num|no)|social_security_(?:number|no)",
  "(?:one_?time|verification|security|recovery|auth|oob|confirmation|activation|reset)_?code",
  "(?:recovery|seed|backup|mnemonic)_phrase|(?:recovery|reset|activation)_key",
  // Words that are run together, as in `newpassword`.
  "[a-z]*(?:password|passwd)(?:confirm(?:ation)?)?",
  "(?:access|refresh|auth|api|id|session|csrf|csrfmiddleware|xsrf|client)(?:token|secret)",
].join("|");
/** These have other meanings, and name a credential only as the last word. */
const UNCLEAR_WORDS = "pass|pin|auth|sid|signature";
/** After one of these, the value is a fact about a credential: `token_count`, `Password hint`. */
const DESCRIBING = [
  "count|name|amount|type|method|kind|label|title|description|note|hint|question|symbol|price|balance|supply|address",
  "email|user|username|url|uri|endpoint|path|file|length|size|limit|usage|scopes?|policy|strength|rules?|consent|banner",
  "settings|status|enabled|required|expiry|expires|expiration|lifetime|ttl|timeout|date|created|updated|changed|santa",
].join("|");
/** After one of these, the word does not mean a credential at all: `next_page_token`, `Email signature`. */
const OTHER_MEANINGS = [
  "(?:page|next|prev|previous|continuation|pagination|sync|design|max|min|total)_token",
  "(?:e?mail|function|method|type|time|key|your|default)_signature",
  "(?:boarding|day|bus|season|first|second|tests?|low|high)_pass|(?:map|drop|gpio|location)_pin",
].join("|");

const CLEAR_NAME = new RegExp(`_(?:${CLEAR_WORDS})\\d*(?=_)(?!(?:_[a-z]+)?_(?:${DESCRIBING})_(?:(?:in|at|on)_)?$)`);
const UNCLEAR_NAME = new RegExp(
  `_(?:${UNCLEAR_WORDS})\\d*(?:_(?:\\d+|key|number|value|field|input|text|new|old|again|repeat|confirm(?:ation)?))?_$`,
);
const OTHER_MEANING = new RegExp(`_(?:${OTHER_MEANINGS})(?=_)`, "g");

/** What other languages call a password. Accents are left out, as they are from the label. */
const PASSWORD_ELSEWHERE = [
  "passwort|kennwort|geheimzahl|mot de passe|code secret|contrasena|contrasenya|clave (?:de acceso|secreta)|\\bsenha\\b",
  "palavra.passe|parola d.ordine|wachtwoord|\\bhasł[oa]\\b|\\bsifre(?:niz|si)?\\b|^parola$|losenord|adgangskode|passord",
  "salasana|\\bheslo\\b|jelszo|kata sandi|kata laluan|mat khau|парол[ья]|κωδικος προσβασης",
  "密码|密碼|口令|パスワード|暗証番号|비밀 ?번호|كلمة (?:المرور|السر)|رمز عبور|סיסמ[הא]|पासवर्ड|รหัสผ่าน",
];
/** What they call a one-time code, a card's number or its security code, a token, and a recovery phrase. */
const CODE_ELSEWHERE = [
  "(?:bestatigungs|verifizierungs|sicherheits|einmal|anmelde|wiederherstellungs|authentifizierungs|verificatie|beveiligings|bevestigings)-?code",
  "(?:verifierings|sakerhets|engangs|bekræftelses|bekreftelses)kode?|vahvistuskoodi|overovaci kod|ellenorzo kod",
  "(?:code|codigo|codice) (?:de |di |d.)(?:verifica|confirma|conferma|securite|seguridad|seguranca|sicurezza|validation|recuper|authenti|autentica)",
  "code a usage unique|codigo de (?:un solo uso|uso unico)|codice monouso|kod (?:weryfikacyjny|jednorazowy|bezpieczenstwa)",
  "(?:dogrulama|guvenlik|onay) kodu|kode (?:verifikasi|keamanan)|ma xac (?:minh|nhan|thuc)",
  "код (?:подтверждения|безопасности|из (?:смс|sms)|підтвердження)|(?:проверочный|одноразовый) код|κωδικος επαληθευσης",
  "验证码|驗證碼|校验码|动态码|安全码|安全碼|(?:確認|認証|セキュリティ)コード|認証番号|ワンタイム|(?:인증|보안) ?(?:번호|코드)",
  "رمز (?:التحقق|التاكيد|الامان)|کد تایید|קוד אימות|सत्यापन कोड|ओटीपी|รหัสยืนยัน",
  "kartennummer|numero (?:de (?:la )?|do |della |di )(?:carte|tarjeta|cartao|carta)\\b|номер карты|卡号|卡號|カード番号|카드 ?번호",
  "zugriffstoken|api-?schlussel|jeton d.acces|cle (?:d.)?api|(?:clave|chave|chiave) (?:de |da )?api|токен(?!а)|(?:密钥|密鑰|令牌|トークン|토큰)(?!名| ?이름)",
  "wiederherstellungsphrase|(?:phrase|frase) de recuper|助记词|助記詞",
];
/** What an English label of any length calls a code or a token. */
const CODE_IN_ENGLISH = [
  "\\b(?:(?:[4-8]|four|six)[ -]digit|verification|authentication|authenticator|two[ -]factor|one[ -]time|login|sign[ -]in|sms|backup|recovery) (?:pass)?code\\b",
  "\\bcode (?:that )?(?:we |was |we.ve )?(?:just )?(?:sent|texted|emailed)\\b|\\bcode from your (?:authenticator|app|phone)",
  "^\\W*(?:enter|type)(?: the| your)? code\\W*$|\\b(?:enter|type|paste)(?: the| your| a)(?: [\\w-]+){0,2} (?:otp|pin(?! code)|passcode|password|access token|api (?:key|token)|(?:recovery|seed) phrase)\\b(?! (?:name|hint))",
];
const NAMES_PASSWORD = new RegExp(withoutAccents(PASSWORD_ELSEWHERE.join("|")));
const NAMES_CODE = new RegExp(withoutAccents([...CODE_ELSEWHERE, ...CODE_IN_ENGLISH].join("|")));
/** A longer label is a sentence that may merely mention a password. */
const MAX_NAMING_LABEL = 40;

function withoutAccents(text: string): string {
  return text.normalize("NFKD").replace(/[\u0300-\u036f\u0653-\u0655]/g, "");
}

/** A name in lower case, with an underscore around each word. */
function wordsOf(name: string): string {
  const parted = name.replace(/%5[bd]/gi, "_").replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "_");
  return `_${parted}_`
    .replace(/[^a-zA-Z\d]+/g, "_")
    .toLowerCase()
    .replace(OTHER_MEANING, "_other");
}

/** Whether a field, header or parameter of this name holds a credential. */
export function isCredentialName(name: string): boolean {
  const words = wordsOf(name);
  return CLEAR_NAME.test(words) || UNCLEAR_NAME.test(words) || NAMES_PASSWORD.test(withoutAccents(name.toLowerCase()));
}

/** Whether a name could as well stand over a coin's details or a count of tests, so that its value must decide. */
export function hasOtherMeanings(name: string): boolean {
  return /^(?:token|pass|auth|signature)$/i.test(name);
}

/** Whether a field with this label, which is written for people, asks for a credential. */
export function isCredentialLabel(label: string): boolean {
  const text = withoutAccents(label.toLowerCase()).replace(/\s+/g, " ").trim();
  if (/^(?:search|filter|find)\b/.test(text)) return false;
  return NAMES_CODE.test(text) || (text.length <= MAX_NAMING_LABEL && isCredentialName(label));
}

/** A prompt's question is a sentence, so each pair of its words is tried as a label too. */
export function asksForSecret(question: string | undefined): boolean {
  const words = question?.slice(0, 500).split(/\s+/) ?? [];
  const phrases = words.flatMap((word, index) => [word, `${word} ${words[index + 1] ?? ""}`]);
  return question === undefined || [question, ...phrases].some(isCredentialLabel);
}
