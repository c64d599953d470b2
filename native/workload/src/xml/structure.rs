//! Checks which element may hold which, and rewrites the document in the one spelling serde reads.

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use crate::error::quoted;
use crate::{ProfileError, limits, nearest};

const ROOT: &str = "profiles";
const ATTRIBUTES: [&str; 3] = ["name", "count", "purpose"];

fn children_of(parent: &str) -> &'static [&'static str] {
    match parent {
        ROOT => &["profile"],
        "profile" => &["item", "float-array", "float-array-2d"],
        "float-array-2d" => &["float-array"],
        "float-array" => &["value"],
        _ => &[],
    }
}

/// Gives `<profiles>…</profiles>` with lower-case tags and only the attributes that we read.
pub(super) fn normalise(text: &str) -> Result<String, ProfileError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().check_end_names = false; // `close` ignores letter case.
    let mut document = Document::default();
    let at = |offset: u64, problem: String| {
        let before = text.bytes().take(offset as usize);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        ProfileError::Syntax { line, problem }
    };
    loop {
        match reader.read_event() {
            Ok(Event::Eof) => break,
            Ok(event) => document
                .take(event)
                .map_err(|problem| at(reader.buffer_position(), problem))?,
            Err(error) => return Err(at(reader.error_position(), malformed(error))),
        }
    }
    match document.open.last() {
        Some(open) => Err(at(
            reader.buffer_position(),
            format!("the file ends before </{}>", open.typed),
        )),
        None => Ok(format!("<{ROOT}>{}</{ROOT}>", document.output)),
    }
}

fn malformed(error: impl std::fmt::Display) -> String {
    format!("not well-formed XML: {error}")
}

fn lower_case(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_lowercase()
}

struct OpenElement {
    typed: String,
    tag: &'static str,
    children: usize,
}

#[derive(Default)]
struct Document {
    output: String,
    open: Vec<OpenElement>,
    has_root: bool,
}

impl Document {
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(start) => self.start(&start),
            Event::End(end) => self.close(&lower_case(end.local_name().as_ref())),
            Event::Text(text) => self.text(&escape(text.decode().map_err(malformed)?)),
            Event::CData(text) => self.text(&escape(text.decode().map_err(malformed)?)),
            Event::GeneralRef(name) => {
                self.text(&format!("&{};", name.decode().map_err(malformed)?))
            }
            Event::DocType(_) => {
                Err("a DOCTYPE and its entities are not allowed; remove it".into())
            }
            _ => Ok(()),
        }
    }

    fn start(&mut self, start: &BytesStart) -> Result<(), String> {
        let typed = lower_case(start.local_name().as_ref());
        let tag = self.place(&typed)?;
        self.open.push(OpenElement {
            typed,
            tag,
            children: 0,
        });
        if tag == ROOT {
            return Ok(());
        }
        self.output += &format!("<{tag}");
        // The reader's own check for repeated attributes is quadratic; serde checks those we keep.
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            let key = lower_case(attribute.key.as_ref());
            if ATTRIBUTES.contains(&key.as_str()) {
                let value = attribute.unescape_value().map_err(malformed)?;
                self.output += &format!(" {key}=\"{}\"", escape(value));
            }
        }
        self.output.push('>');
        Ok(())
    }

    /// The known tag for an element that opens here.
    fn place(&mut self, typed: &str) -> Result<&'static str, String> {
        let Some(parent) = self.open.last_mut() else {
            if std::mem::replace(&mut self.has_root, true) {
                return Err(format!(
                    "a second root element; put the profiles inside one <{ROOT}>"
                ));
            }
            return Ok(if typed == "profile" { "profile" } else { ROOT });
        };
        parent.children += 1;
        let most = if parent.tag == ROOT {
            limits::PROFILES_PER_FILE
        } else {
            *limits::LIFETIMES.end()
        };
        let (child, inside) = (quoted(typed), &parent.typed);
        match nearest(typed, children_of(parent.tag).iter().copied()) {
            Some(_) if parent.children > most => {
                Err(format!("<{inside}> may hold at most {most} elements"))
            }
            Some(tag) if tag == typed => Ok(tag),
            Some(tag) => Err(format!(
                "unknown element {child} in <{inside}>; did you mean <{tag}>?"
            )),
            None => Err(format!(
                "<{inside}> holds the element {child}; it should hold only a number"
            )),
        }
    }

    fn close(&mut self, typed: &str) -> Result<(), String> {
        match self.open.pop() {
            Some(open) if open.typed != typed => Err(format!(
                "expected </{}>, but found the end of {}",
                open.typed,
                quoted(typed)
            )),
            Some(open) if open.tag != ROOT => {
                self.output += &format!("</{}>", open.tag);
                Ok(())
            }
            Some(_) => Ok(()),
            None => Err(format!("{} is closed but was never opened", quoted(typed))),
        }
    }

    fn text(&mut self, escaped: &str) -> Result<(), String> {
        match self.open.last() {
            Some(open) if children_of(open.tag).is_empty() => self.output += escaped,
            _ if escaped.trim().is_empty() => {}
            _ => {
                let text = quoted(escaped.trim());
                return Err(format!(
                    "stray text {text}; a profile is XML, with its numbers in <item> and <value>"
                ));
            }
        }
        Ok(())
    }
}
