use std::sync::{Arc, Barrier};
use std::thread;

use gctest_handles::{Kind, Registry, Table};

const THREADS: usize = 4;

/// Starts `work` on all threads together and adds up what they return.
fn race(work: impl Fn(usize) -> usize + Sync) -> usize {
    let start = Barrier::new(THREADS);
    let work = |thread| {
        start.wait();
        work(thread)
    };
    thread::scope(|scope| {
        let threads: [_; THREADS] = std::array::from_fn(|index| scope.spawn(move || work(index)));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    })
}

#[test]
fn of_racing_frees_exactly_one_succeeds() {
    let table = Table::new();
    let mut local = table.local();
    let handles: Vec<_> = (0..100_000)
        .map(|index| local.insert(Kind::ALL[index % 4], ()).unwrap())
        .collect();
    let freed = race(|thread| {
        if thread == 0 {
            table.collect();
        }
        let mut local = table.local();
        handles.iter().flat_map(|&each| local.free(each)).count()
    });
    assert_eq!(freed, handles.len());
}

#[test]
fn a_collection_never_takes_the_target_of_a_handle_allocated_meanwhile() {
    let table = Table::new();
    let lost = race(|thread| {
        let mut local = table.local();
        let mut lost = 0;
        for round in 0..3_000 {
            let value = (thread, round);
            let root = table.root(value).unwrap();
            let handle = local.alloc(Kind::Normal, &root).unwrap();
            drop(root);
            if round % 8 == thread {
                table.collect();
            }
            lost += usize::from(table.reader().get(handle) != Ok(Some(&value)));
            local.free(handle).unwrap();
        }
        lost
    });
    assert_eq!(lost, 0);
}

#[test]
fn a_get_that_races_with_a_free_sees_its_own_object_or_none() {
    let registry = Registry::new();
    let objects: Vec<_> = (0..500_usize).map(Arc::new).collect();
    let insert = |object: &Arc<usize>| registry.insert(object.clone()).unwrap();
    let handles: Vec<_> = objects.iter().map(insert).collect();
    let freed = race(|_| {
        let mut freed = 0;
        for (value, &handle) in handles.iter().enumerate() {
            if let Ok(object) = registry.get::<usize>(handle) {
                assert_eq!(*object, value);
            }
            if registry.free::<usize>(handle).is_ok() {
                freed += 1;
                registry.insert(Arc::new(usize::MAX)).unwrap();
            }
        }
        freed
    });
    assert_eq!(freed, handles.len());
    assert!(objects.iter().all(|object| Arc::strong_count(object) == 1));
}
