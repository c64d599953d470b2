//! The tree workload on Rust's allocator: a reference with no collector, and a way to test without .NET.

use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gctest_record::{HeapSample, ObjectSizes};

use crate::{Batch, Mutator, Stop, Tally, TreeHeap};

const MARK_STRIDE: usize = 100;
const MARK: u8 = 0xFF;

#[derive(Default)]
pub(crate) struct NativeHeap {
    allocated: AtomicU64,
    freed: AtomicU64,
}

struct Node<Fields: ?Sized = [u64]> {
    children: [Option<Box<Node>>; 2],
    _fields: Fields,
}

fn new_node(class: u16) -> Box<Node> {
    fn with<const FIELDS: usize>() -> Box<Node> {
        Box::new(Node {
            children: [None, None],
            _fields: [0; FIELDS],
        })
    }
    match class {
        0 => with::<0>(),
        1 => with::<1>(),
        2 => with::<3>(),
        3 => with::<10>(),
        4 => with::<22>(),
        _ => with::<40>(),
    }
}

fn bytes_of(node: &Node) -> u64 {
    size_of_val(node) as u64
}

impl TreeHeap for NativeHeap {
    fn object_sizes(&self) -> Result<ObjectSizes, Stop> {
        let node_bytes = std::array::from_fn(|class| bytes_of(&new_node(class as u16)));
        Ok(ObjectSizes {
            node_bytes,
            array_header_bytes: 0,
        })
    }

    fn mutator(
        &self,
        trees: u32,
        slots: u32,
        array_bytes: u32,
    ) -> Result<Box<dyn Mutator + '_>, Stop> {
        Ok(Box::new(NativeMutator {
            heap: self,
            array_bytes: array_bytes as usize,
            growing: (0..trees).map(|_| Vec::new()).collect(),
            placed: Vec::new(),
            slots: (0..slots).map(|_| None).collect(),
            tally: Tally {
                nodes_by_tree: vec![0; trees as usize],
                ..Tally::default()
            },
        }))
    }

    fn allocated_bytes(&self) -> Result<u64, Stop> {
        Ok(self.allocated.load(Relaxed))
    }

    fn sample(&self) -> Result<HeapSample, Stop> {
        let freed = self.freed.load(Relaxed);
        let in_use_bytes = self.allocated.load(Relaxed).saturating_sub(freed);
        Ok(HeapSample {
            in_use_bytes,
            ..HeapSample::default()
        })
    }

    fn compute(&self) -> Result<(), Stop> {
        (0..10_000u32).for_each(|step| _ = black_box(step));
        Ok(())
    }
}

enum Object {
    Tree { _root: Box<Node>, bytes: u64 },
    Array(Vec<u8>),
}

struct NativeMutator<'a> {
    heap: &'a NativeHeap,
    array_bytes: usize,
    /// Each tree's nodes in order. A `Box` has one owner, so they are linked when the tree is done.
    growing: Vec<Vec<Box<Node>>>,
    /// A batch's nodes, sorted by tree.
    placed: Vec<Option<Box<Node>>>,
    slots: Vec<Option<Object>>,
    tally: Tally,
}

impl NativeMutator<'_> {
    fn put(&mut self, slot: u32, object: Option<Object>) {
        let freed = match std::mem::replace(&mut self.slots[slot as usize], object) {
            Some(Object::Tree { bytes, .. }) => bytes,
            Some(Object::Array(array)) => array.len() as u64,
            None => return,
        };
        self.heap.freed.fetch_add(freed, Relaxed);
    }
}

/// Links each node to its parent, last first, and gives the root.
fn link(nodes: &mut Vec<Box<Node>>) -> Option<Object> {
    let mut bytes = 0;
    loop {
        let node = nodes.pop()?;
        bytes += bytes_of(&node);
        let Some(before) = nodes.len().checked_sub(1) else {
            return Some(Object::Tree { _root: node, bytes });
        };
        nodes[before / 2].children[before % 2] = Some(node);
    }
}

impl Mutator for NativeMutator<'_> {
    fn plant(&mut self, trees: u32) -> Result<(), Stop> {
        for tree in &mut self.growing[..trees as usize] {
            let root = new_node(0);
            self.heap.allocated.fetch_add(bytes_of(&root), Relaxed);
            tree.push(root);
        }
        self.tally.roots += u64::from(trees);
        Ok(())
    }

    fn grow(&mut self, batch: &Batch) -> Result<(), Stop> {
        let mut bytes = 0;
        self.placed.resize_with(batch.nodes.len(), || None);
        for planned in &batch.nodes {
            let node = new_node(planned.class);
            bytes += bytes_of(&node);
            self.tally.nodes_by_class[usize::from(planned.class)] += 1;
            self.placed[usize::from(planned.place)] = Some(node);
        }
        let mut placed = self.placed.drain(..).flatten();
        for share in &batch.shares {
            self.growing[usize::from(share.tree)].extend(placed.by_ref().take(share.count.into()));
            self.tally.nodes_by_tree[usize::from(share.tree)] += u64::from(share.count);
        }
        self.heap.allocated.fetch_add(bytes, Relaxed);
        Ok(())
    }

    fn settle(&mut self, slots: &[u32]) -> Result<(), Stop> {
        for (tree, &slot) in slots.iter().enumerate() {
            let tree = link(&mut self.growing[tree]);
            self.put(slot, tree);
        }
        Ok(())
    }

    fn allocate_arrays(&mut self, kind: u32, slots: Range<u32>, marked: bool) -> Result<(), Stop> {
        for slot in slots {
            let mut array = Vec::new();
            array
                .try_reserve_exact(self.array_bytes)
                .map_err(|_| Stop::OutOfMemory)?;
            array.resize(self.array_bytes, 0);
            if marked {
                array
                    .iter_mut()
                    .step_by(MARK_STRIDE)
                    .for_each(|byte| *byte = MARK);
            }
            self.heap.allocated.fetch_add(array.len() as u64, Relaxed);
            self.tally.arrays_by_kind[kind as usize] += 1;
            self.put(slot, Some(Object::Array(array)));
        }
        Ok(())
    }

    fn release(&mut self, slots: Range<u32>) -> Result<(), Stop> {
        slots.for_each(|slot| self.put(slot, None));
        Ok(())
    }

    fn count_intact(&mut self, slots: Range<u32>) -> Result<u32, Stop> {
        let intact = slots.filter(|&slot| match &self.slots[slot as usize] {
            Some(Object::Tree { .. }) => true,
            Some(Object::Array(array)) => {
                array.iter().step_by(MARK_STRIDE).all(|&byte| byte == MARK)
            }
            None => false,
        });
        Ok(intact.count() as u32)
    }

    fn tally(&mut self) -> Result<Tally, Stop> {
        let empty = Tally {
            nodes_by_tree: vec![0; self.growing.len()],
            ..Tally::default()
        };
        Ok(std::mem::replace(&mut self.tally, empty))
    }
}
