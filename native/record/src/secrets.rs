//! Keeps passwords and tokens out of all that is stored or shown.
//!
//! A secret is the value of an option, variable, header or key whose name suggests one, or the password in a URL.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::{Environment, Record};

/// What stands in a secret's place.
pub const MASK: &str = "***";

/// Anywhere in a name, as in `PGPASSWORD`.
const PARTS: &str = "password passwd passphrase secret credential apikey accesskey privatekey \
                     accountkey licensekey signingkey authorization webhook";
/// At the end of a word, as in `NPMTOKEN`.
const SUFFIXES: &str = "token pwd";
/// Only as a whole word, so that `--bypass` and `--max-tokens` stay.
const WORDS: &str = "pw pass key auth creds pat sig signature sas jwt bearer cookie";
/// A name that ends so says where a secret is, or what it is like.
const ENDINGS: &str = "file path dir stdin count size length type mode url";
/// A shorter secret is not looked for in other text, where it would match by chance.
const SHORTEST_SOUGHT: usize = 4;

/// Masks texts, and remembers what it took out of them.
#[derive(Default)]
pub struct Masker(BTreeSet<String>);

/// A command's words, masked.
pub fn mask_command(words: &[String]) -> Vec<String> {
    Masker::default().command(words)
}

/// A variable's value, masked.
pub fn mask_variable(name: &str, value: &str) -> String {
    Masker::default().variable(name, value)
}

/// A shell's command line, masked.
pub fn mask_line(line: &str) -> String {
    Masker::default().line(line)
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// One argument or value, in which a space ends nothing.
    Word,
    /// A command line.
    Line,
    /// A message, in which a colon marks no value.
    Prose,
}

impl Masker {
    pub fn command(&mut self, words: &[String]) -> Vec<String> {
        let mask = |(at, word): (usize, &String)| {
            let option = at.checked_sub(1).map_or("", |at| &words[at]);
            let is_script = matches!(option, "-c" | "-ec" | "-lc" | "-Command");
            match value_of_option(option, word) {
                Some(secret) => self.replace(word, [secret]),
                // A trace gives its whole command line as one word.
                None if is_script || words.len() == 1 => self.text(word, Form::Line),
                None => self.text(word, Form::Word),
            }
        };
        words.iter().enumerate().map(mask).collect()
    }

    pub fn line(&mut self, line: &str) -> String {
        self.text(line, Form::Line)
    }

    pub fn variable(&mut self, name: &str, value: &str) -> String {
        match is_secret_name(name) {
            true => self.replace(value, Some(0..value.len())),
            false => self.text(value, Form::Word),
        }
    }

    /// Masks a message, which may repeat any secret found so far.
    pub fn message(&mut self, message: &str) -> String {
        let hide = |text: String, secret: &str| text.replace(secret, MASK);
        let message = self.found().into_iter().fold(message.into(), hide);
        self.text(&message, Form::Prose)
    }

    /// The secrets so far that are long enough to be looked for, the longest first.
    pub fn found(&self) -> Vec<&str> {
        let mut found: Vec<_> = self.0.iter().map(String::as_str).collect();
        found.retain(|secret| secret.len() >= SHORTEST_SOUGHT);
        found.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        found
    }

    fn text(&mut self, text: &str, form: Form) -> String {
        let (mut secrets, mut at) = (Vec::new(), 0);
        while let Some(start) = text[at..].find(is_in_name).map(|skip| at + skip) {
            let end = end_of(text, start, |next| !is_in_name(next));
            let secret = secret_after(text, start..end, form);
            at = secret.as_ref().map_or(end, |secret| secret.end);
            secrets.extend(secret);
        }
        self.replace(text, secrets)
    }

    /// `secrets` are in order, and apart.
    fn replace(&mut self, text: &str, secrets: impl IntoIterator<Item = Range<usize>>) -> String {
        let (mut masked, mut at) = (String::new(), 0);
        for secret in secrets.into_iter().filter(|secret| !secret.is_empty()) {
            masked.extend([&text[at..secret.start], MASK]);
            at = secret.end;
            self.0.insert(text[secret].into());
        }
        masked + &text[at..]
    }
}

impl Environment {
    /// The given variables that can be handed on. A masked one would replace the user's own secret.
    pub fn plain_given_variables(&self) -> BTreeMap<String, String> {
        let mut given = self.given_variables.clone();
        given.retain(|_, value| !value.contains(MASK));
        given
    }
}

impl Record {
    /// Loading and saving do this themselves. Whoever makes a record does it before showing it.
    pub fn mask_secrets(&mut self) -> Masker {
        let mut masker = Masker::default();
        if let Some(app) = &mut self.app {
            app.command = masker.command(&app.command);
            for line in app.load.iter_mut().chain(&mut app.ready) {
                *line = masker.line(line);
            }
        }
        let environment = &mut self.environment;
        let variables = environment.variables.iter_mut().flatten();
        for (name, value) in variables.chain(&mut environment.given_variables) {
            *value = masker.variable(name, value);
        }
        for message in self.error.iter_mut().chain(&mut self.partial) {
            *message = masker.message(message);
        }
        for warning in &mut self.warnings {
            *warning = masker.message(&warning.to_string()).into();
        }
        masker
    }

    /// Copies the figures, which may be many, only if there is something to mask.
    pub(crate) fn masked(&self) -> Cow<'_, Self> {
        let texts = Self {
            app: self.app.clone(),
            environment: self.environment.clone(),
            error: self.error.clone(),
            partial: self.partial.clone(),
            warnings: self.warnings.clone(),
            ..Self::default()
        };
        let mut masked = texts.clone();
        masked.mask_secrets();
        let mut record = Cow::Borrowed(self);
        if masked != texts {
            record.to_mut().mask_secrets();
        }
        record
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

fn is_secret_name(name: &str) -> bool {
    // From `dbPassword2` and `DB_PASSWORD` alike, to `db password`.
    let (mut spaced, mut last) = (String::new(), ' ');
    for character in name.chars() {
        if !character.is_ascii_alphabetic() || character.is_uppercase() && last.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(Some(character.to_ascii_lowercase()).filter(char::is_ascii_alphabetic));
        last = character;
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let (joined, is_switch) = (words.concat(), words.first() == Some(&"no"));
    let suggests = PARTS.split(' ').any(|part| joined.contains(part))
        || words.iter().any(|word| is_among(WORDS, word))
        || (words.iter()).any(|word| SUFFIXES.split(' ').any(|end| word.ends_with(end)));
    // Such an address is all that it takes to use it.
    let is_capability = ["webhookurl", "secreturl"]
        .iter()
        .any(|end| joined.ends_with(end));
    let describes = |last: &&str| is_among(ENDINGS, last) && !is_capability;
    suggests && !is_switch && !words.last().is_some_and(describes)
}

/// The secret in `value`, if that follows `option` as a word of its own.
fn value_of_option(option: &str, value: &str) -> Option<Range<usize>> {
    if matches!(option, "-u" | "--user") {
        return Some(value.find(':')? + 1..value.len());
    }
    let name = option.strip_prefix(['-', '/'])?;
    let is_option = name.chars().all(|next| is_in_name(next) || next == ':');
    (is_option && is_secret_name(name) && !is_next_option(name, value)).then_some(0..value.len())
}

/// Whether `word` is another option, so that the one called `name` before it was a switch.
fn is_next_option(name: &str, word: &str) -> bool {
    let Some(next) = word.strip_prefix("--") else {
        return false;
    };
    let next = &next[..end_of(next, 0, |sign| "=:".contains(sign))];
    let is_plain = next.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    // A password may be anything, and its option is seldom a switch.
    let may_be_switch = !name.to_ascii_lowercase().contains("passw");
    is_plain && (may_be_switch || next.is_empty() || is_secret_name(next))
}

/// The secret that follows the run of name characters at `name`.
fn secret_after(text: &str, name: Range<usize>, form: Form) -> Option<Range<usize>> {
    let (before, word, after) = (&text[..name.start], &text[name.clone()], &text[name.end..]);
    if after.starts_with("://") {
        return password_in_url(text, name.end + "://".len());
    }
    let start_of = |rest: &str| text.len() - rest.trim_start_matches(' ').len();
    if word.starts_with('-') && after.starts_with(' ') {
        // Only a secret's value is measured, so that a long line is read once.
        value_of_option(word, ":")?;
        let value = shell_word(text, start_of(after));
        let secret = value_of_option(word, &text[value.clone()])?;
        return Some(value.start + secret.start..value.end);
    }
    let sign = after.strip_prefix(['"', '\'']).unwrap_or(after);
    let (sign, rest) = sign.trim_start_matches(' ').split_at_checked(1)?;
    // A colon also leads from a host to its port, and from a section of .NET's configuration to its key.
    let is_section = word
        .strip_prefix("--")
        .is_some_and(|name| name.starts_with(char::is_uppercase));
    let has_key = || rest.trim_start_matches(is_in_name).starts_with(['=', ':']);
    let is_section = is_section && (!word.ends_with("Password") || has_key());
    let is_host = rest.starts_with(char::is_numeric) && !word.starts_with('-') && before != "/";
    let is_header = sign == ":" && form != Form::Prose && !is_section && !is_host;
    if sign != "=" && !is_header || !is_secret_name(word) {
        return None;
    }
    let start = start_of(rest);
    let is_variable = word.starts_with('-') || word == word.to_uppercase();
    let in_list = before.ends_with(';') || !is_variable && before.trim_end().ends_with(';');
    let is_whole = form == Form::Word && before.is_empty();
    let ends_line = |next| next == '\n' || form != Form::Word && is_quote(next);
    Some(if is_whole && is_variable {
        start..text.len()
    } else if text[start..].starts_with(is_quote) {
        shell_word(text, start)
    } else if before.ends_with(['?', '&']) {
        start..end_of(text, start, |next| next == '&' || ends_word(next))
    } else if in_list || is_whole || before.ends_with(is_quote) {
        start..end_in_list(text, start, ends_line)
    } else {
        shell_word(text, start)
    })
}

fn is_quote(character: char) -> bool {
    character == '"' || character == '\''
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || is_quote(character)
}

fn end_of(text: &str, start: usize, ends: impl FnMut(char) -> bool) -> usize {
    text[start..].find(ends).map_or(text.len(), |at| start + at)
}

/// The word at `start`, or what its quotes hold.
fn shell_word(text: &str, start: usize) -> Range<usize> {
    let quote = text[start..]
        .chars()
        .next()
        .filter(|&first| is_quote(first));
    let start = start + usize::from(quote.is_some());
    let mut is_escaped = false;
    let end = end_of(text, start, |next| {
        let ends = !is_escaped && quote.map_or(next.is_whitespace(), |quote| next == quote);
        is_escaped = !is_escaped && next == '\\';
        ends
    });
    start..end
}

/// In a connection string a value may hold spaces, and ends at the semicolon before the next key.
fn end_in_list(text: &str, start: usize, ends: impl Fn(char) -> bool) -> usize {
    let is_end = |&(at, next): &(usize, char)| {
        let rest = text[start + at + next.len_utf8()..].chars();
        let mut after_key = rest.skip_while(|&c| c == ' ' || c.is_ascii_alphabetic());
        let is_last = text.len() == start + at + 1;
        ends(next) || next == ';' && (is_last || after_key.next() == Some('='))
    };
    let end = text[start..].char_indices().find(is_end);
    end.map_or(text.len(), |(at, _)| start + at)
}

/// `start` is just after `://`.
fn password_in_url(text: &str, start: usize) -> Option<Range<usize>> {
    /// A user's name this long, with no password, is a token.
    const SHORTEST_TOKEN: usize = 20;
    /// Bounds the search, so that a text of many URLs is read in linear time.
    const LONGEST_LOGIN: usize = 2048;
    let near = &text[..text.floor_char_boundary(start + LONGEST_LOGIN)];
    let url = &near[start..end_of(near, start, |next| next.is_whitespace() || next == '"')];
    let host = &url[..end_of(url, 0, |next| "/?#".contains(next))];
    // People do not always escape the `/` or `#` in a password.
    let is_port = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit());
    let is_cut = host
        .split_once(':')
        .is_some_and(|(_, rest)| !host.starts_with('[') && !is_port(rest));
    let login = if is_cut { url } else { host }.rfind('@')?;
    match url[..login].find(':') {
        Some(colon) => Some(start + colon + 1..start + login),
        None => (login >= SHORTEST_TOKEN).then_some(start..start + login),
    }
}
