use gctest_workload::{Plan, Profile, ProfileFile, limits};
use proptest::prelude::*;

const CLEAN: &str = include_str!("../cases/default-2t/profile.xml");

fn parse(text: &str) -> ProfileFile {
    ProfileFile::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, words: &[&str]) {
    let message = ProfileFile::parse(text.as_ref()).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn absent_and_zero_fields_take_the_default_profiles_values() {
    let shipped = ProfileFile::built_in().select(None).unwrap().clone();
    let expected = Profile {
        iterations: 100,
        ..shipped
    };
    assert_eq!(
        parse("<profile/>").profiles(),
        std::slice::from_ref(&expected)
    );
    assert_eq!(
        parse(r#"<profile><item name="total_size">0</item></profile>"#).profiles(),
        [expected]
    );
}

#[test]
fn everyday_spellings_read_as_the_clean_file() {
    let body = CLEAN.split_once("?>").unwrap().1;
    for variant in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.lines().map(str::trim).collect(),
        body.to_uppercase().replace("DEFAULT", "default"),
        CLEAN.replace("</item>", "</Item><!-- a <note> -->"),
        CLEAN.replace(
            r#"name="size_dist" count="7""#,
            "count = ' 7 ' name=' size_dist '",
        ),
        CLEAN
            .replace("<value>", "<value>\n\t\u{a0}")
            .replace("</value>", " <!-- x --></value>"),
        CLEAN
            .replace(">100<", ">1e2<")
            .replace("0.0436", "4.36E-2")
            .replace(">12<", ">+12.0<"),
        CLEAN.replace(">100<", "><![CDATA[10]]>&#48;<"),
        format!("<any xmlns='urn:x'>{body}</any>"),
    ] {
        assert_eq!(parse(&variant), parse(CLEAN), "{variant}");
    }
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect();
        assert_eq!(ProfileFile::parse(&utf16).unwrap(), parse(CLEAN));
    }
}

#[test]
fn profiles_are_chosen_by_name() {
    let file = parse(r#"<all><profile name="Größe &amp; 시계"/><profile name="Default"/></all>"#);
    assert_eq!(file.select(None).unwrap().name, "Default");
    assert_eq!(
        file.select(Some("größe & 시계")).unwrap().name,
        "Größe & 시계"
    );
    assert!(
        file.select(Some("defualt"))
            .unwrap_err()
            .to_string()
            .contains(r#"mean "Default""#)
    );
    assert_eq!(
        parse(r#"<a><profile name="x"/><profile name="y"/></a>"#)
            .select(None)
            .unwrap()
            .name,
        "x"
    );
}

#[test]
fn each_mistake_is_named_with_its_cure() {
    for (from, to, words) in [
        (
            "total_size",
            "total_sise",
            &["total_sise", r#"mean "total_size""#][..],
        ),
        ("bucket_size", "total_size", &["total_size", "twice"]),
        (r#" name="bucket_size""#, "", &["item", "no name"]),
        (">100<", ">-5<", &["total_size", "negative"]),
        (">100<", ">1.5<", &["total_size", "whole number"]),
        (">100<", "><", &["total_size", "whole number"]),
        (">100<", ">1.000<", &["total_size", "thousands separator"]),
        (
            ">100<",
            ">99999999999999999999<",
            &["total_size", "too large"],
        ),
        (">100<", ">65537<", &["total_size", "1 to 65536"]),
        (">100<", "><b>1</b><", &["line 3", "only a number"]),
        ("0.0436", "NaN", &["size_dist", "value 1", "0 to 1"]),
        ("0.0436", "1e99", &["size_dist", "value 1", "0 to 1"]),
        ("0.0436", "-0.0436", &["size_dist", "value 1", "0 to 1"]),
        ("0.0436", "0,0436", &["size_dist", "decimal comma"]),
        ("0.5465", "0.3", &["size_dist", "sum to 0.75"]),
        (
            "<value>0.0436</value>",
            "",
            &["size_dist", "count says 7", "6"],
        ),
        (
            r#""size_dist" count="7">"#,
            r#""size_dist"><value>0</value>"#,
            &["size_dist", "exactly 7"],
        ),
        (
            r#""32b" count="4">"#,
            r#""32b"><value>0</value>"#,
            &["row 2 (32b)", "same length"],
        ),
        ("<value>0.0436</value>", "0.0436", &["stray text"]),
        (
            "<value>0.0436</value>",
            "<valeu>0.0436</valeu>",
            &["line 7", "valeu", "<value>"],
        ),
        ("</profile>", "", &["ends before </profile>"]),
        ("</profile>", "</profile><profile/>", &["second root"]),
    ] {
        assert!(CLEAN.contains(from));
        assert_refused(CLEAN.replacen(from, to, 1), words);
    }
    assert_refused("", &["no <profile>"]);
    assert_refused(b"<profile name='\xe9'/>", &["UTF-8"]);
    assert_refused(
        "<a><profile name='x'/><profile name='X'/></a>",
        &["two profiles"],
    );
    let only_arrays = "<value>0</value>".repeat(6) + "<value>1</value>";
    assert_refused(
        format!("<profile><float-array name='size_dist'>{only_arrays}</float-array></profile>"),
        &["no node class"],
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused(
        " ".repeat((limits::FILE_MIB << 20) as usize + 1),
        &["at most 4 MiB"],
    );
    assert_refused("<a>".repeat(100_000), &["unknown element"]);
    assert_refused(
        format!("<a>{}</a>", "<profile/>".repeat(257)),
        &["at most 256"],
    );
    assert_refused(r#"<!DOCTYPE p [<!ENTITY a "1">]><profile/>"#, &["DOCTYPE"]);
    assert_refused(
        CLEAN.replace(">100<", ">60000<").replace(">4<", ">200<"),
        &["iteration-times", "at most 166"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(512))]

    #[test]
    fn a_damaged_file_gives_a_message_or_a_profile_that_plans(
        edits in prop::collection::vec((0..CLEAN.len(), prop::sample::select(&b"<>/&;\"= 019.e-\0\xff"[..])), 1..4)
    ) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        for (at, byte) in edits {
            bytes[at] = byte;
        }
        match ProfileFile::parse(&bytes).and_then(|file| Plan::new(file.select(None)?, 2)) {
            Ok(plan) => prop_assert!(plan.buckets_per_iteration > 0),
            Err(error) => prop_assert!(error.to_string().len() > 10),
        }
    }
}
