//! The live set at each bucket boundary, against the workload's rules followed one object at a time.

use gctest_record::ObjectSizes;
use gctest_workload::{NOMINAL_BYTES, NodeTable, Plan, ProfileFile};
use serde_json::Value;

use crate::case;
use crate::support::{Ran, Sandbox, dotnet};

/// Live bytes before each bucket. `original` is the plan as the original gives it.
fn expected_live_bytes(plan: &Plan, original: &Value, sizes: &ObjectSizes) -> Vec<u64> {
    let number = |value: &Value| value.as_u64().unwrap();
    let table = NodeTable::new(plan, 0);
    let array_bytes = plan.large_arrays.payload_bytes + sizes.array_header_bytes;
    let lifetimes = u64::from(plan.lifetimes());
    let long_lived_nodes = original["per_thread"][0]["long_lived_nodes"]
        .as_array()
        .unwrap();
    let long_lived = long_lived_nodes
        .iter()
        .zip(sizes.node_bytes)
        .map(|(count, bytes)| number(count) * bytes)
        .sum::<u64>()
        + 4 * sizes.node_bytes[0]
        + number(&original["long_lived_large_arrays"]) * array_bytes;

    let mut entries = table.entries().iter().cycle();
    // The bucket at whose end each tree dies, and its bytes.
    let mut trees: Vec<(u64, u64)> = Vec::new();
    // Each array's kind, bucket and place in its batch.
    let mut arrays: Vec<(usize, u64, u64)> = Vec::new();
    let mut live = Vec::new();
    for now in 0..plan.buckets_per_thread() {
        let bucket = now % number(&original["buckets_per_iteration"]);
        if bucket == 0 {
            arrays.clear();
        }
        live.push(
            long_lived
                + trees.iter().map(|tree| tree.1).sum::<u64>()
                + arrays.len() as u64 * array_bytes,
        );

        let mut built = vec![sizes.node_bytes[0]; lifetimes as usize];
        let mut spent = 0;
        while spent < plan.bucket_bytes {
            let entry = entries.next().unwrap();
            spent += NOMINAL_BYTES[usize::from(entry.class)];
            built[usize::from(entry.tree)] += sizes.node_bytes[usize::from(entry.class)];
        }
        trees.extend((now..).zip(built));
        trees.retain(|&(dies, _)| dies > now);

        for kind in 0..4 {
            let batches = &original["large_arrays"][kind];
            let on_batch = bucket.is_multiple_of(number(&batches["interval"]));
            if on_batch {
                arrays
                    .extend((0..number(&batches["per_batch"])).map(|place| (kind, bucket, place)));
            }
            let released = |age: u64| number(&original["large_release_counts"][kind][age as usize]);
            arrays.retain(|&(its_kind, made, place)| match bucket - made {
                _ if its_kind != kind || (kind != 0 && !on_batch) => true,
                0 => place >= released(0),
                age if age < lifetimes - 1 => !(released(age - 1)..released(age)).contains(&place),
                age => age != lifetimes - 1,
            });
        }
    }
    live
}

fn assert_lifetimes(name: &str, options: &[&str], tolerance_bytes: u64) {
    let (profile, original) = case(name);
    // The live set is one thread's, so give that thread the same share with no others beside it.
    let file = ProfileFile::parse(profile.as_bytes()).unwrap();
    let several = file.select(None).unwrap();
    let total = |mib| format!(r#""total_size">{mib}<"#);
    let profile = profile.replace(
        &total(several.total_mib),
        &total(several.total_mib / several.worker_count(1)),
    );
    let sandbox = Sandbox::new();
    sandbox.write("profile.xml", profile);
    let line =
        "run --profile profile.xml --threads 1 --iterations 2 --live-samples 60 --json --out out";
    let record = Ran::of(sandbox.command(line.split(' ')).args(options))
        .exits(0)
        .record();

    let plan = Plan::new(record.workload.profile.as_ref().unwrap(), 1).unwrap();
    let expected = expected_live_bytes(&plan, &original, &record.object_sizes.unwrap());
    let measured = &record.measurements[0].samples;
    assert_eq!(measured.len(), expected.len().min(60));
    // What the runtime itself keeps alive is the same at every boundary.
    let runtimes_own = measured[0] - expected[0] as f64;
    assert!((0.0..1e6).contains(&runtimes_own), "{runtimes_own}");
    for (bucket, (measured, expected)) in measured.iter().zip(expected).enumerate() {
        let error = measured - runtimes_own - expected as f64;
        assert!(
            error.abs() <= tolerance_bytes as f64,
            "{name}, bucket {bucket}: {error} bytes off {expected}"
        );
    }
}

#[test]
fn the_managed_heap_keeps_exactly_what_the_profile_says() {
    for name in ["default-2t", "small-len3-single", "loh-heavy-len4-2t"] {
        // Less than one large array, so even a single one with a wrong lifetime shows.
        assert_lifetimes(name, &["--dotnet", &dotnet("8")], 4096);
    }
}

#[test]
fn so_does_the_native_heap() {
    assert_lifetimes("loh-heavy-len4-2t", &["--heap", "native"], 0);
}
