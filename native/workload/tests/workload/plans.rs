use std::collections::BTreeSet;
use std::fs;

use gctest_workload::{NOMINAL_BYTES, NodeTable, ObjectSizes, Plan, Profile, ProfileFile};
use proptest::prelude::*;

fn default_plan() -> Plan {
    Plan::new(ProfileFile::built_in().select(None).unwrap(), 2).unwrap()
}

/// Each case holds the counts that TizenGCTest's own code gives for its profile.
#[test]
fn plans_equal_the_originals() {
    let cases: Vec<_> = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases"))
        .unwrap()
        .collect();
    assert_eq!(cases.len(), 4);
    for case in cases {
        let case = case.unwrap().path();
        let file = ProfileFile::parse(&fs::read(case.join("profile.xml")).unwrap()).unwrap();
        let listing = Plan::new(file.select(None).unwrap(), 64).unwrap().listing();
        let expected: serde_json::Value =
            serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        assert_eq!(serde_json::to_value(listing).unwrap(), expected, "{case:?}");
    }
}

#[test]
fn the_default_profile_plans_the_known_bytes() {
    let plan = default_plan();
    let arrays = &plan.large_arrays;
    let bytes = |counts| {
        ObjectSizes::DOTNET_64.bytes_of(counts, arrays.long_lived.into(), arrays.payload_bytes)
    };
    assert_eq!(
        plan.listing().per_thread.iter().map(bytes).sum::<u64>(),
        1_591_538_424
    );
}

#[test]
fn every_shipped_profile_plans() {
    for profile in ProfileFile::built_in().profiles() {
        for cpus in [1, 2, 4, 8] {
            assert!(
                Plan::new(profile, cpus).is_ok(),
                "{} on {cpus}",
                profile.name
            );
        }
    }
}

#[test]
fn a_bucket_larger_than_a_threads_share_is_refused() {
    let profile = Profile {
        total_mib: 8,
        bucket_mib: 4,
        ..Profile::default()
    };
    assert!(Plan::new(&profile, 1).is_ok());
    let message = Plan::new(&profile, 2).unwrap_err().to_string();
    assert!(
        message.contains("bucket_size") && message.contains("3.96 MiB"),
        "{message}"
    );
}

#[test]
fn budgets_are_spent_as_if_node_by_node() {
    let table = NodeTable::new(&default_plan(), 1);
    proptest!(ProptestConfig::with_cases(64), |(position in 0..200_000u64, budget in prop_oneof![0..400u64, 0..3_000_000u64])| {
        let (mut spent, mut nodes) = (0, 0);
        while spent < budget {
            spent += NOMINAL_BYTES[usize::from(table.slice(position + nodes, 1)[0].class)];
            nodes += 1;
        }
        prop_assert_eq!(table.nodes_for(position, budget), nodes);
    });
}

#[test]
fn a_table_is_given_up_half_way_when_told_to() {
    let (plan, asked) = (default_plan(), std::cell::Cell::new(0));
    let until = |last| {
        asked.set(0);
        NodeTable::unless_stopped(&plan, 0, || match asked.replace(asked.get() + 1) {
            times if times < last => Ok(()),
            times => Err(times),
        })
    };
    let entries = until(usize::MAX).unwrap().entries().len();
    let times = asked.get();
    assert!(entries / times <= 1000);
    assert_eq!(until(times / 2).err(), Some(times / 2));
}

fn distribution(length: usize) -> impl Strategy<Value = Vec<f32>> {
    prop::collection::vec(prop_oneof![Just(0.0), 0.0..1.0f32], length).prop_map(|mut weights| {
        weights[1] += 0.01;
        let sum: f32 = weights.iter().sum();
        weights.iter().map(|weight| weight / sum).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn arrays_are_released_once_and_only_after_they_are_allocated(
        sizes in distribution(7),
        elements in distribution(4),
        row in (2..9usize).prop_flat_map(distribution),
        total_mib in 4..60u32,
        large_array_kib in 16..2000u32,
    ) {
        let profile = Profile {
            total_mib,
            large_array_kib,
            size_shares: sizes.try_into().unwrap(),
            element_shares: elements.try_into().unwrap(),
            lifetimes: std::array::from_fn(|_| row.clone()),
            ..Profile::default()
        };
        let plan = Plan::new(&profile, 1);
        prop_assume!(plan.is_ok());
        let plan = plan.unwrap();
        for kind in &plan.large_arrays.kinds {
            let mut held = BTreeSet::new();
            for bucket in 0..plan.buckets_per_iteration {
                for slot in kind.allocated_in(bucket) {
                    prop_assert!(slot < kind.capacity && held.insert(slot));
                }
                for slot in kind.released_in(bucket).flatten() {
                    prop_assert!(held.remove(&slot));
                }
                if kind.interval == 1 {
                    prop_assert!(held.len() < row.len() * kind.per_batch.max(1) as usize);
                }
            }
        }
    }
}
