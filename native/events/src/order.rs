//! Puts events in time order. The runtime writes one thread's buffer after another's.

/// A trace has a sequence point every few MB. One without is put in order this much at a time.
const MOST_PENDING_BYTES: usize = 64 << 20;

/// An event whose payload is not yet decoded.
#[derive(Clone, Copy)]
pub(crate) struct RawEvent<'a> {
    pub at_ns: u64,
    pub thread: u64,
    /// As [`crate::providers::event_id`] gives it.
    pub id: u32,
    pub payload: &'a [u8],
}

#[derive(Clone, Copy)]
struct Pending {
    at_ns: u64,
    thread: u64,
    id: u32,
    /// Where its payload is.
    start: u32,
    length: u32,
}

#[derive(Default)]
pub(crate) struct Sorter {
    pending: Vec<Pending>,
    payloads: Vec<u8>,
    spare: Vec<u8>,
    /// How many were still pending after the last release.
    left: usize,
}

impl Sorter {
    pub(crate) fn push(&mut self, at_ns: u64, thread: u64, id: u32, payload: &[u8]) {
        let (start, length) = (self.payloads.len() as u32, payload.len() as u32);
        self.pending.push(Pending {
            at_ns,
            thread,
            id,
            start,
            length,
        });
        self.payloads.extend_from_slice(payload);
    }

    /// Gives the events up to `settled_ns`, unless too few are new to be worth a sort.
    pub(crate) fn release(&mut self, mut settled_ns: u64, found: &mut impl FnMut(RawEvent)) {
        if self.payloads.len() + size_of_val(&self.pending[..]) > MOST_PENDING_BYTES {
            settled_ns = u64::MAX;
        }
        if settled_ns == 0
            || settled_ns < u64::MAX && self.pending.len() < self.left + self.left / 4
        {
            return;
        }
        self.pending.sort_by_key(|event| event.at_ns);
        self.spare.clear();
        self.pending.retain_mut(|event| {
            let Pending {
                at_ns,
                thread,
                id,
                start,
                length,
            } = *event;
            let payload = &self.payloads[start as usize..][..length as usize];
            if at_ns <= settled_ns {
                found(RawEvent {
                    at_ns,
                    thread,
                    id,
                    payload,
                });
            } else {
                event.start = self.spare.len() as u32;
                self.spare.extend_from_slice(payload);
            }
            at_ns > settled_ns
        });
        std::mem::swap(&mut self.payloads, &mut self.spare);
        self.left = self.pending.len();
    }
}
