use std::ptr;
use std::sync::Arc;

use gctest_handles::{Error, Handle, Kind, Table};

#[test]
fn only_weak_kinds_lose_their_target_and_only_at_a_collection() {
    let table = Table::new();
    let handles = Kind::ALL.map(|kind| table.local().insert(kind, 7).unwrap());
    let targets = || handles.map(|handle| table.reader().get(handle).unwrap().copied());
    assert_eq!(targets(), [Some(7); 4]);
    table.collect();
    assert_eq!(targets(), [None, None, Some(7), Some(7)]);
}

#[test]
fn a_root_keeps_its_object_until_it_is_dropped() {
    let object = Arc::new(());
    let table = Table::new();
    let root = table.root(Arc::clone(&object)).unwrap();
    table.collect();
    assert_eq!(Arc::strong_count(&object), 2);
    drop(root);
    table.collect();
    assert_eq!(Arc::strong_count(&object), 1);
}

#[test]
fn a_pinned_object_keeps_its_address_as_the_table_grows() {
    let table = Table::new();
    let mut local = table.local();
    let pinned = local.insert(Kind::Pinned, 0).unwrap();
    let address = || ptr::from_ref(table.reader().get(pinned).unwrap().unwrap());
    let before = address();
    for value in 0..40_000 {
        local.insert(Kind::Weak, value).unwrap();
    }
    table.collect();
    assert_eq!(address(), before);
}

#[test]
fn a_stale_handle_is_refused_however_often_its_slot_is_reused() {
    let table = Table::new();
    let root = table.root(()).unwrap();
    let mut local = table.local();
    let stale = local.alloc(Kind::Normal, &root).unwrap();
    local.free(stale).unwrap();
    for _ in 0..70_000 {
        let fresh = local.alloc(Kind::Normal, &root).unwrap();
        assert_eq!(fresh.0 as u32, stale.0 as u32, "the slot is the same");
        assert_eq!(local.free(stale), Err(Error::Stale));
        local.free(fresh).unwrap();
    }
}

#[test]
fn a_made_up_handle_is_refused() {
    let table = Table::new();
    let real = table.local().insert(Kind::Normal, ()).unwrap();
    let flipped = (0..64).map(|bit| real.0 ^ 1 << bit);
    for made_up in flipped.chain([0, 1, u64::MAX]).map(Handle) {
        assert_eq!(table.reader().get(made_up), Err(Error::Stale));
        assert_eq!(table.local().free(made_up), Err(Error::Stale));
    }
}

#[test]
#[should_panic(expected = "a root of another table")]
fn a_root_of_another_table_is_refused() {
    let (table, other) = (Table::new(), Table::new());
    let _ = table.local().alloc(Kind::Normal, &other.root(()).unwrap());
}
