//! A profile written back as XML.

use quick_xml::escape::escape;

use crate::Profile;

impl Profile {
    /// A file that gives this profile.
    pub fn to_xml(&self) -> String {
        let values = |shares: &[f32]| {
            String::from_iter(shares.iter().map(|share| format!("<value>{share}</value>")))
        };
        let items = [
            ("total_size", self.total_mib),
            ("bucket_size", self.bucket_mib),
            ("los_threshold", self.large_array_kib),
            ("thread-mode", self.single_thread.into()),
            ("thread-num", self.threads),
            ("iteration-times", self.iterations),
        ];
        let mut lines = vec![format!(r#"<profile name="{}">"#, escape(&self.name))];
        lines.extend(items.map(|(name, value)| format!(r#"  <item name="{name}">{value}</item>"#)));
        for (name, shares) in [
            ("size_dist", &self.size_shares[..]),
            ("los_element_dist", &self.element_shares),
        ] {
            lines.push(format!(
                r#"  <float-array name="{name}">{}</float-array>"#,
                values(shares)
            ));
        }
        lines.push(r#"  <float-array-2d name="lifetime">"#.into());
        lines.extend(
            self.lifetimes
                .iter()
                .map(|row| format!("    <float-array>{}</float-array>", values(row))),
        );
        lines.join("\n") + "\n  </float-array-2d>\n</profile>\n"
    }
}

#[cfg(test)]
mod tests {
    use crate::ProfileFile;

    #[test]
    fn a_written_profile_reads_back() {
        for mut profile in ProfileFile::built_in().profiles().to_vec() {
            profile.name += " <&\">";
            let file = ProfileFile::parse(profile.to_xml().as_bytes()).unwrap();
            assert_eq!(file.profiles(), [profile]);
        }
    }
}
