//! Allocation stacks in speedscope's format: a profile for each launch and measure.

use gctest_analysis::Launches;
use serde_json::{Value, json};

use crate::chart::flame::{Flame, Frame};
use crate::sentences::printable;

/// `None` if no launch has stacks.
pub fn to_speedscope(sets: &[&Launches]) -> Option<Vec<u8>> {
    let (mut frames, mut profiles) = (Vec::new(), Vec::new());
    for launch in sets.iter().flat_map(|set| set.all()) {
        let Some(flame) = launch.record.stacks.as_ref().and_then(Flame::new) else {
            continue;
        };
        for (measure, label) in &flame.measures {
            let (mut samples, mut weights) = (Vec::new(), Vec::new());
            for (path, sampled) in flame.paths.iter().filter(|path| measure.of(&path.1) > 0) {
                samples.push(Vec::from_iter(path.iter().map(|at| frames.len() + at)));
                weights.push(measure.of(sampled));
            }
            let total = gctest_record::total(weights.iter().copied());
            profiles.push(json!({
                "type": "sampled", "name": printable(&format!("{label}: {}", launch.name)), "unit": "bytes",
                "startValue": 0, "endValue": total, "samples": samples, "weights": weights,
            }));
        }
        frames.extend(flame.frames.iter().map(frame));
    }
    profiles.first()?;
    let file = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": concat!("gctest ", env!("CARGO_PKG_VERSION")),
        "name": "allocation stacks",
        "activeProfileIndex": 0,
        "shared": {"frames": frames},
        "profiles": profiles,
    });
    Some(format!("{file}\n").into())
}

/// The name has the line too, since speedscope shows only that, and cannot say that a line is doubtful.
fn frame(frame: &Frame) -> Value {
    let mut value = json!({"name": match &frame.location {
        Some(location) => format!("{} ({location})", frame.name),
        None => frame.name.clone(),
    }});
    if let Some((file, line)) = &frame.exact {
        (value["file"], value["line"]) = (json!(file), json!(line));
    }
    value
}
