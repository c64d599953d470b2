use gctest_record::secrets::{mask_command, mask_line, mask_variable};
use gctest_record::{App, FORMAT, Record};
use proptest::prelude::*;

/// `¤` stands for the secret, and `|` parts the words.
const COMMANDS: [&str; 22] = [
    "app|--Password:¤",
    "app|--secret-url|¤",
    "app|--githubtoken=¤",
    "env|LICENSEKEY=¤|DBPWD=¤|app",
    "app|--slack-webhook-url|¤",
    "app|--password=¤|--size|3",
    "app|--db-password|¤|in.txt",
    "app|-Token|¤",
    "app|/apiKey:¤",
    "app|--Jwt:SigningKey|¤",
    "dotnet|run|-p:ClientSecret=¤",
    "env|PGPASSWORD=¤|dotnet|app.dll",
    "app|postgres://me:¤@db:5432/shop",
    "app|--cache=redis://:¤@cache",
    "app|--db|Server=db;User Id=me;Password=¤;Timeout=3",
    "app|--db=Server=db; Pwd = ¤;",
    "app|Password=¤;Server=db",
    "app|AccountName=a;AccountKey=¤",
    r#"app|{"user": "me", "password": "¤"}"#,
    "curl|-H|Authorization: ¤|-u|me:¤",
    "sh|-c|DB_PASS='¤' dotnet app.dll --token \"¤\" | cat",
    "/usr/bin/dotnet app.dll --secret='¤' serve",
];

#[test]
fn a_secret_goes_and_the_rest_stays() {
    for command in COMMANDS {
        let with = |secret| -> Vec<String> {
            let command = command.replace(" | ", " ¦ ").replace('¤', secret);
            command.split('|').map(String::from).collect()
        };
        for secret in ["hunter2", "p@ss/w0rd==", "pä;ß", "9a/b", "--x9", "***"] {
            assert_eq!(mask_command(&with(secret)), with("***"), "{secret}");
        }
    }
    for line in [
        "wrk -H 'X-Api-Key: ¤' http://auth:80/a?access_token=¤&n=3",
        "API_TOKEN=¤ ./load.sh --password ¤ --users 3",
        "git clone https://¤@example.com/a.git",
    ] {
        let masked = mask_line(&line.replace('¤', "0123456789abcdefghijklm"));
        assert_eq!(masked, line.replace('¤', "***"));
    }
    assert_eq!(mask_line("app --password --hunter"), "app --password ***");
    assert_eq!(
        mask_line("app --password --token x"),
        "app --password --token ***"
    );
    assert_eq!(mask_variable("DB_PASSWORD", "two words"), "***");
    let connection = mask_variable("ConnectionStrings__Shop", "Host=a;Password=b c;Port=1");
    assert_eq!(connection, "Host=a;Password=***;Port=1");
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    let line = "dotnet /srv/auth/Token.dll --max-tokens 5 --bypass x --key-count=9 --no-auth in.txt \
                --Password:MinLength=8 --password-file /run/p --auth --verbose http://me@auth:8080/a@b DOTNET_GCgen0size=400";
    let words: Vec<String> = line.split(' ').map(String::from).collect();
    assert_eq!(mask_command(&words), words);
    assert_eq!(mask_line(line), line);
}

#[test]
fn neither_a_saved_record_nor_an_older_one_gives_a_secret_away() {
    let mut record = Record {
        format: FORMAT,
        id: "a".into(),
        error: Some("KeyNotFoundException: no login for hunter2".into()),
        app: Some(App {
            command: vec!["app".into(), "--password=hunter2".into()],
            load: Some("curl -u me:hunter3 localhost".into()),
            ..App::default()
        }),
        ..Record::default()
    };
    let variables = &mut record.environment.given_variables;
    variables.insert("GITHUB_TOKEN".into(), "hunter4".into());

    let older = Record::parse(&serde_json::to_vec(&record).unwrap()).unwrap();
    assert!(!format!("{older:?}").contains("hunter"), "{older:?}");
    let error = older[0].error.as_deref();
    assert_eq!(error, Some("KeyNotFoundException: no login for ***"));

    let folder = tempfile::tempdir().unwrap();
    let saved = std::fs::read_to_string(record.save_in(folder.path()).unwrap()).unwrap();
    assert!(!saved.contains("hunter"), "{saved}");
}

proptest! {
    #[test]
    fn any_text_is_masked_without_a_panic(
        pieces in prop::collection::vec("--token|Pwd|-u|://|[ =:;@'\"\\\\?&/é]|[x-z]{1,3}", 0..16)
    ) {
        let text = pieces.concat();
        let words = mask_command(&["app".into(), text.clone()]);
        if !["token", "Pwd", "-u", "://"].iter().any(|start| text.contains(start)) {
            prop_assert_eq!([&words[1], &mask_line(&text)], [&text; 2]);
        }
        mask_line(&text);
    }
}
