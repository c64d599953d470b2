//! Calls into managed code, by name.
//!
//! A call passes 64-bit words: its arguments in order, then the address of 32 bytes for its answer.
//! A slice or a range takes two words. `dotnet/Mutator/Scenarios/Call.cs` reads them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU32;

use crate::Stop;

/// Makes the call of this number, with these words.
pub type Dispatch = Box<dyn Fn(u32, &[u64]) -> Result<(), Stop> + Send + Sync>;

/// The calls that managed code has, each as `CLASS.CALL`. They never change, so no worker waits for another.
pub struct Calls {
    pub(crate) numbers: BTreeMap<String, u32>,
    pub(crate) dispatch: Dispatch,
}

impl Calls {
    pub(crate) fn make<T: Answer>(&self, name: &str, mut words: Vec<u64>) -> Result<T, Stop> {
        let Some(&number) = self.numbers.get(name) else {
            return Err(Stop::Failed(format!("managed code has no call {name}")));
        };
        let mut answer = [0; 4];
        words.push(answer.as_mut_ptr() as u64);
        (self.dispatch)(number, &words).map(|()| T::from_words(answer))
    }
}

/// Makes the call of this name, with these arguments.
macro_rules! call {
    ($calls:expr, $name:expr $(, $argument:expr)*) => {{
        #[allow(unused_mut)]
        let mut words = Vec::with_capacity(8);
        $($crate::calls::Argument::push_to($argument, &mut words);)*
        $calls.make($name, words)
    }};
}
pub(crate) use call;

/// Declares a trait, and implements each method for [`Calls`] as the call `SCENARIO.METHOD`.
/// A test implements the same trait with a model.
macro_rules! managed_calls {
    // `$never` matches nothing. It lets the optional `unsafe` be repeated below.
    ($scenario:literal, $(#[$doc:meta])* pub $(unsafe $($never:lifetime)?)? trait $name:ident: $parent:ident {
        $($(#[$call_doc:meta])* fn $call:ident(&self $(, $argument:ident: $type:ty)*) -> $answer:ty;)*
    }) => {
        $(#[$doc])*
        pub $(unsafe $($never)?)? trait $name: $parent {
            $($(#[$call_doc])* fn $call(&self $(, $argument: $type)*) -> $answer;)*
        }

        // SAFETY: the caller of `ManagedRuntime::new` promises it.
        $(unsafe $($never)?)? impl $name for $crate::Calls {
            $(fn $call(&self $(, $argument: $type)*) -> $answer {
                $crate::calls::call!(self, concat!($scenario, ".", stringify!($call)) $(, $argument)*)
            })*
        }
    };
}
pub(crate) use managed_calls;

pub(crate) trait Argument {
    fn push_to(self, words: &mut Vec<u64>);
}

/// Says which words a type is passed as.
macro_rules! argument {
    ($($type:ty: |$value:ident| $words:expr;)*) => {
        $(impl $crate::calls::Argument for $type {
            fn push_to(self, words: &mut Vec<u64>) {
                let $value = self;
                words.extend($words);
            }
        })*
    };
}
pub(crate) use argument;

argument! {
    u32: |number| [u64::from(number)];
    u64: |number| [number];
    Range<u32>: |range| [range.start, range.end].map(u64::from);
    &AtomicU32: |word| [word.as_ptr() as u64];
    &mut [u64]: |slice| [slice.as_mut_ptr() as u64, slice.len() as u64];
}

impl<T> Argument for &[T] {
    fn push_to(self, words: &mut Vec<u64>) {
        words.extend([self.as_ptr() as u64, self.len() as u64]);
    }
}

pub(crate) trait Answer {
    fn from_words(words: [u64; 4]) -> Self;
}

/// Says how a type is read from the four words of an answer.
macro_rules! answer {
    ($($type:ty: |$words:pat_param| $value:expr;)*) => {
        $(impl $crate::calls::Answer for $type {
            fn from_words($words: [u64; 4]) -> Self {
                $value
            }
        })*
    };
}
pub(crate) use answer;

answer! {
    (): |_| {};
    bool: |[word, ..]| word != 0;
    u32: |[word, ..]| word as u32;
    u64: |[word, ..]| word;
    *mut u32: |[word, ..]| word as usize as Self;
}
