//! Stacks that pass through the main loop of Tizen's UI toolkit.

use std::collections::HashMap;

use gctest_record::{Stack, Stacks};

const MAIN_LOOP: &str = "Tizen.NUI.NUIApplication.Run";

/// Keeps an app's `Main` from being blamed for what its loop does, and gives handlers back what was theirs.
///
/// From .NET 8, the compiler inlines a busy handler into the toolkit's method that raises the event. Its
/// samples then have none of the app's frames, but are otherwise like those from before it was inlined.
pub fn blame_handlers(stacks: &mut Stacks) {
    let mut all = std::mem::take(&mut stacks.stacks);
    let frame = |index: &u32| stacks.frames.get(*index as usize);
    let is_loop = |index: &u32| frame(index).is_some_and(|of| of.method == MAIN_LOOP);
    let is_own = |index: &u32| frame(index).is_some_and(|of| stacks.is_own(of));
    for stack in &mut all {
        if let Some(depth) = stack.frames.iter().position(is_loop) {
            stack.frames.truncate(depth + 1);
        }
    }

    // The compiler inlines the handler that runs most, so the weightiest stack comes last and stays.
    all.sort_by_key(|stack| stack.sampled.allocated_bytes);
    let mut handlers = HashMap::new();
    for stack in all
        .iter()
        .filter(|of| of.frames.last().is_some_and(is_loop))
    {
        let frames = &stack.frames;
        let own = frames.iter().position(is_own);
        if let Some((first, last)) = own.zip(frames.iter().rposition(is_own)) {
            let inlined = [&frames[..first], &frames[last + 1..]].concat();
            handlers.insert((inlined, stack.type_index), frames.clone());
        }
    }
    stacks.stacks = Stack::merged(all.into_iter().map(|stack| {
        let key = (stack.frames, stack.type_index);
        let frames = handlers.get(&key).cloned().unwrap_or(key.0);
        ((frames, stack.type_index), stack.sampled)
    }));
}
