//! Which names and values hold credentials. Keycloak's own masking misses many of them.

/// As JSON.
pub const MASK: &str = "\"**********\"";

/// Matching the end of a name catches `saml.signing.private.key` and `keystorePassword`, and spares
/// `passwordPolicy` and `client.secret.creation.time`.
const SECRET_ENDINGS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "secretrotated",
    "secretdata",
    "secretkey",
    "secretaccesskey",
    "privatekey",
    "apikey",
    "credential",
    "clientcredentials",
    "credentialdata",
    "hashedsaltedvalue",
    "token",
    "idtokenhint",
];
/// Secret as whole names only: `requiredCredentials` lists kinds of credential.
const SECRET_NAMES: &[&str] = &["credentials", "salt", "authorization"];
const LONGEST_NAME: usize = 20;

/// Measurements that only end like a secret.
const HARMLESS_NAMES: &[&[u8]] = &[b"age_of_refresh_token"];

/// For each of a secret name's last letters, a bit for each letter that may come before it.
const LETTERS_BEFORE: [[u32; 32]; 3] = {
    let (mut table, mut index) = ([[0; 32]; 3], 0);
    while index < SECRET_ENDINGS.len() + SECRET_NAMES.len() {
        let name =
            if index < SECRET_NAMES.len() { SECRET_NAMES[index] } else { SECRET_ENDINGS[index - SECRET_NAMES.len()] };
        let [.., fourth, third, second, last] = *name.as_bytes() else { panic!("a secret name is too short") };
        table[0][last as usize % 32] |= 1 << (second % 32);
        table[1][second as usize % 32] |= 1 << (third % 32);
        table[2][third as usize % 32] |= 1 << (fourth % 32);
        index += 1;
    }
    table
};

/// Case and punctuation are ignored: `api.key`, `apiKey` and `API_KEY` are one name.
#[inline]
pub fn is_secret_name(name: &[u8]) -> bool {
    // Every field of every event is asked about, and its last few letters clear nearly all.
    let mut letters = backwards(name).map(|letter| usize::from(letter % 32));
    let last = letters.next().unwrap_or(0);
    let may_precede =
        |letter: usize, table: &[u32; 32]| letters.next().filter(|before| table[letter] & (1 << before) != 0);
    LETTERS_BEFORE.iter().try_fold(last, may_precede).is_some() && is_listed(name) && !HARMLESS_NAMES.contains(&name)
}

fn backwards(name: &[u8]) -> impl Iterator<Item = &u8> {
    name.iter().rev().filter(|byte| byte.is_ascii_alphanumeric())
}

#[cold]
fn is_listed(name: &[u8]) -> bool {
    let mut tail = [0; LONGEST_NAME];
    let mut start = LONGEST_NAME;
    for letter in backwards(name).take(LONGEST_NAME) {
        start -= 1;
        tail[start] = letter.to_ascii_lowercase();
    }
    let tail = &tail[start..];
    SECRET_ENDINGS.iter().any(|ending| tail.ends_with(ending.as_bytes()))
        || SECRET_NAMES.iter().any(|whole| tail == whole.as_bytes())
}

/// Whether this field, as in `{"type": "password", "value": …}`, makes the `value` beside it a secret.
pub fn labels_a_credential(name: &[u8], json: &[u8]) -> bool {
    matches!(name, b"type" | b"name" | b"key")
        && json.starts_with(b"\"")
        && (is_secret_name(json) || matches!(json, b"\"otp\"" | b"\"totp\"" | b"\"hotp\""))
}

/// Whether an admin event's path says that its representation is a credential, typed or not.
pub fn is_credential_path(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, "client-secret" | "reset-password" | "credentials"))
}

/// Values that give nothing away under a secret name: switches, which Keycloak writes as text, and
/// references into its vault.
pub fn is_harmless(value: &str) -> bool {
    let vault_key = value.strip_prefix("${vault.").and_then(|rest| rest.strip_suffix('}'));
    matches!(value, "" | "true" | "false") || vault_key.is_some_and(|key| !key.contains('}'))
}

/// A URL with its password and its secret parameters masked, if it has any.
pub fn mask_url(text: &str) -> Option<String> {
    let colon = memchr::memchr_iter(b':', text.as_bytes()).find(|colon| text[*colon..].starts_with("://"))?;
    let (scheme, rest) = (&text[..colon], &text[colon + "://".len()..]);
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#', ';']).unwrap_or(rest.len()));
    let login = authority.rsplit_once('@').and_then(|(login, host)| Some((login.split_once(':')?.0, host)));
    let parameters = || tail.split_inclusive(['?', '&', '#', ';']).map(|part| (part, secret_parameter(part)));
    if login.is_none() && parameters().all(|(_, secret)| secret.is_none()) {
        return None;
    }
    let mask = MASK.trim_matches('"');
    let mut masked =
        login.map_or(format!("{scheme}://{authority}"), |(user, host)| format!("{scheme}://{user}:{mask}@{host}"));
    for (part, secret) in parameters() {
        masked.extend(secret.map_or([part, "", "", ""], |(name, separator)| [name, "=", mask, separator]));
    }
    Some(masked)
}

/// The name in `name=value&`, and the separator after it.
fn secret_parameter(part: &str) -> Option<(&str, &str)> {
    let (name, rest) = part.split_once('=')?;
    let value = rest.trim_end_matches(['?', '&', '#', ';']);
    (is_secret_name(name.as_bytes()) && !is_harmless(value)).then(|| (name, &rest[value.len()..]))
}
