use std::sync::Arc;

use gctest_handles::{Error, Registry};

#[test]
fn freeing_releases_the_object_at_once_and_only_once() {
    static REGISTRY: Registry = Registry::new();
    let handle = REGISTRY.insert(Arc::new(7_u8)).unwrap();
    assert_eq!(REGISTRY.get(handle), Ok(Arc::new(7_u8)));
    assert_eq!(REGISTRY.count(), 1);

    assert_eq!(REGISTRY.free(handle).map(Arc::into_inner), Ok(Some(7_u8)));
    assert_eq!(REGISTRY.count(), 0);
    assert_eq!(REGISTRY.get::<u8>(handle), Err(Error::Stale));
    assert_eq!(REGISTRY.free::<u8>(handle), Err(Error::Stale));
}

#[test]
fn a_handle_to_another_type_is_refused_and_stays_valid() {
    let registry = Registry::new();
    let handle = registry.insert(Arc::new(7_u8)).unwrap();
    assert_eq!(registry.get::<char>(handle), Err(Error::WrongType));
    assert_eq!(registry.free::<char>(handle), Err(Error::WrongType));
    assert!(registry.get::<u8>(handle).is_ok());
}
