//! Random operations, against a list of every handle ever allocated.

use gctest_handles::{Error, Handle, Kind, Table};
use proptest::prelude::*;
use proptest::sample::{Index, select};

#[derive(Clone, Debug)]
enum Operation {
    /// A new object, with one handle of each of these kinds.
    Add(Vec<Kind>),
    Free(Index),
    Collect,
}

struct Known {
    handle: Handle,
    kind: Kind,
    state: Result<Option<usize>, Error>,
}

fn operation() -> impl Strategy<Value = Operation> {
    prop_oneof![
        2 => prop::collection::vec(select(&Kind::ALL[..]), 1..4).prop_map(Operation::Add),
        4 => any::<Index>().prop_map(Operation::Free),
        1 => Just(Operation::Collect),
    ]
}

fn collect(model: &mut [Known]) {
    let strong = model.iter().filter(|known| known.kind.is_strong());
    let held: Vec<_> = strong.map(|known| known.state).collect();
    for known in model {
        if known.state.is_ok() && !held.contains(&known.state) {
            known.state = Ok(None);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn the_table_agrees_with_the_model(operations in prop::collection::vec(operation(), 1..80)) {
        let table = Table::new();
        let mut local = table.local();
        let mut model = Vec::new();
        for (value, operation) in operations.into_iter().enumerate() {
            match operation {
                Operation::Add(kinds) => {
                    let root = table.root(value)?;
                    for kind in kinds {
                        let handle = local.alloc(kind, &root)?;
                        model.push(Known { handle, kind, state: Ok(Some(value)) });
                    }
                }
                Operation::Free(_) if model.is_empty() => {}
                Operation::Free(index) => {
                    let known = index.get_mut(&mut model);
                    prop_assert_eq!(local.free(known.handle), known.state.map(drop));
                    known.state = Err(Error::Stale);
                }
                Operation::Collect => {
                    table.collect();
                    collect(&mut model);
                }
            }
            let reader = table.reader();
            for known in &model {
                prop_assert_eq!(reader.get(known.handle).map(|value| value.copied()), known.state);
            }
        }
    }
}
