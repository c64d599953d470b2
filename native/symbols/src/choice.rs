//! Which of several lines that do the same thing a place in the native code belongs to.
//!
//! The JIT lays code out by its profile, so the order of the places does not say. But a method first
//! runs with nothing inlined, and its samples from then show how each of its lines behaves.

use std::collections::{BTreeMap, HashMap};

use gctest_record::Sampled;

use crate::scan::{Line, Lines};

/// With fewer samples than this, a line's behaviour is unknown.
const FEWEST_SAMPLES: f64 = 5.0;
/// How many standard deviations are put down to chance.
const CHANCE: f64 = 3.0;
/// By what factor a line's share of the samples may change once the program has started up.
const SHARE_DRIFT: f64 = 1.5;
/// How far the share that survives may be out. The last samples of a run meet no collection.
const SURVIVAL_DRIFT: f64 = 0.4;

/// What was sampled at each native offset where the same IL did the same deed.
pub(crate) type Places = BTreeMap<u32, Sampled>;

/// What was sampled at each line that is exact: in all, and of each type that it allocates.
#[derive(Default)]
pub(crate) struct Confirmed(HashMap<Key, Sampled>);

/// A line's path and number, and a type.
type Key = (String, u32, Option<String>);

impl Confirmed {
    pub(crate) fn add(&mut self, lines: &[Line], allocated: Option<&String>, sampled: Sampled) {
        let typed = keys(lines, allocated).take(usize::from(allocated.is_some()));
        for key in keys(lines, None).chain(typed) {
            *self.0.entry(key).or_default() += sampled;
        }
    }

    /// Of the rarest of `lines`, as the others also lead elsewhere.
    pub(crate) fn of(&self, lines: &[Line], allocated: Option<&String>) -> Sampled {
        let each = keys(lines, allocated).map(|key| self.0.get(&key).copied().unwrap_or_default());
        each.min_by_key(|of| count(of) as u64).unwrap_or_default()
    }
}

/// Only the innermost line allocates.
fn keys(lines: &[Line], mut allocated: Option<&String>) -> impl Iterator<Item = Key> {
    let key = move |line: &Line| (line.path.clone(), line.number, allocated.take().cloned());
    lines.iter().map(key)
}

/// What the stacks show of one deed in one compilation.
pub(crate) struct Clues<'a> {
    pub(crate) allocated: Option<&'a String>,
    /// The frame's own place.
    pub(crate) offset: u32,
    /// The places that the map gives the same IL.
    pub(crate) places: &'a Places,
    /// All that have no exact line.
    pub(crate) open: &'a Places,
    /// The exact lines of the others.
    pub(crate) taken: &'a [Line],
    pub(crate) confirmed: &'a Confirmed,
}

/// The candidate that is meant, and whether its innermost line is sure. If it cannot be told, what all candidates share.
/// `is_in_order`: no branch lies between them in the frame's own method.
pub(crate) fn choose(
    mut found: Vec<Lines>,
    clues: &Clues,
    is_in_order: bool,
) -> Option<(Lines, bool)> {
    let first = found.first()?[0].clone();
    let is_sure = found.iter().all(|other| other[0].is(&first));
    if found.iter().any(|other| other[0].calls != first.calls) {
        found.iter_mut().for_each(|lines| lines[0].calls = None);
    }
    let is_free = |lines: &Lines| !clues.taken.iter().any(|line| line.is(&lines[0]));
    if found.len() != clues.places.len() {
        if found.iter().any(is_free) {
            found.retain(is_free);
        }
        found = one_for_each_line(found);
    }
    let earlier = found
        .iter()
        .map(|of| clues.confirmed.of(of, clues.allocated));
    let earlier = Vec::from_iter(earlier);
    let groups = [clues.places, clues.open].into_iter();
    let alike = groups
        .filter(|places| places.len() == found.len() && places.contains_key(&clues.offset))
        .find_map(|places| only_alike(&earlier, places, clues.offset));
    // Straight code keeps its order. An inlined method's may not.
    let by_order = is_in_order && found.len() == clues.places.len() && shared_depth(&found) == 0;
    let index = alike.or(by_order.then(|| clues.places.range(..clues.offset).count()));
    Some((
        index.map_or_else(|| shared(&found), |index| found[index].clone()),
        is_sure,
    ))
}

/// Several ways can lead to one line. The longer ones need more inlining, or more guesses.
fn one_for_each_line(found: Vec<Lines>) -> Vec<Lines> {
    let mut each = Vec::<Vec<Lines>>::new();
    for lines in found {
        match each.iter_mut().find(|ways| ways[0][0].is(&lines[0])) {
            Some(ways) if lines.len() < ways[0].len() => *ways = vec![lines],
            Some(ways) if lines.len() == ways[0].len() => ways.push(lines),
            Some(_) => {}
            None => each.push(vec![lines]),
        }
    }
    each.iter().map(|ways| shared(ways)).collect()
}

/// How many of the outermost lines are the same in all.
fn shared_depth(found: &[Lines]) -> usize {
    let agreed = |other: &Lines| {
        let pairs = found[0].iter().rev().zip(other.iter().rev());
        pairs.take_while(|(one, other)| one.is(other)).count()
    };
    found.iter().map(agreed).min().unwrap_or(0)
}

/// Those lines, and the innermost if all have it. The frame's own is always among them, if only as a guess.
fn shared(found: &[Lines]) -> Lines {
    let (mut lines, depth) = (found[0].clone(), shared_depth(found));
    let mut kept = lines.split_off(lines.len() - depth.max(1));
    kept[0].is_guess |= depth == 0;
    lines.truncate(1);
    lines.retain(|line| found.iter().all(|other| other[0].is(line)));
    [lines, kept].concat()
}

fn count(sampled: &Sampled) -> f64 {
    let counts = [
        sampled.samples,
        sampled.induced,
        sampled.suggested,
        sampled.triggered,
    ];
    counts.iter().map(|&count| count as f64).sum()
}

/// The line that behaves as the place at `offset` does, unless another does too, or another place behaves as that line.
fn only_alike(lines: &[Sampled], places: &Places, offset: u32) -> Option<usize> {
    if lines.iter().any(|line| count(line) < FEWEST_SAMPLES) {
        return None;
    }
    let of_lines: f64 = lines.iter().map(count).sum();
    let of_places: f64 = places.values().map(count).sum();
    let survival = |of: &Sampled| of.survived_bytes as f64 / of.allocated_bytes.max(1) as f64;
    let only = |most_drift: f64| {
        let are_alike = |line: &Sampled, place: &Sampled| {
            let ratio = (count(line) / of_lines) / (count(place) / of_places);
            let deviation = (1.0 / count(line) + 1.0 / count(place)).sqrt();
            ratio.ln().abs() <= most_drift.ln() + CHANCE * deviation
                && (survival(line) - survival(place)).abs() <= SURVIVAL_DRIFT + deviation / 2.0
        };
        let mut alike = (0..lines.len()).filter(|&line| are_alike(&lines[line], &places[&offset]));
        let line = alike.next().filter(|_| alike.next().is_none())?;
        let claims = places.values().filter(|of| are_alike(&lines[line], of));
        (claims.count() == 1).then_some(line)
    };
    // Shares change as a cache fills, and then what survives may still tell.
    only(SHARE_DRIFT).or_else(|| only(f64::INFINITY))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLER: u32 = 29;

    /// The lines that two places get. Each pair is samples and survivors: `earlier` of lines 52 and 53 of an inlined method.
    fn chosen(earlier: [(u64, u64); 2], places: [(u64, u64); 2]) -> [u32; 2] {
        let sampled = |(samples, survivors)| Sampled {
            samples,
            allocated_bytes: samples,
            survived_bytes: survivors,
            ..Sampled::default()
        };
        let line = |number| Line {
            number,
            ..Line::default()
        };
        let found = [52, 53].map(|number| vec![line(number), line(CALLER)]);
        let mut confirmed = Confirmed::default();
        for (lines, earlier) in found.iter().zip(earlier) {
            confirmed.add(lines, None, sampled(earlier));
        }
        let places = Places::from_iter((0..).zip(places.map(sampled)));
        [0, 1].map(|offset| {
            let clues = Clues {
                allocated: None,
                offset,
                places: &places,
                open: &places,
                taken: &[],
                confirmed: &confirmed,
            };
            choose(found.to_vec(), &clues, true).unwrap().0[0].number
        })
    }

    #[test]
    fn places_get_the_lines_that_behave_as_they_do_in_either_order() {
        let by_share = [(400, 0), (45, 0)];
        assert_eq!(chosen(by_share, [(1700, 0), (210, 0)]), [52, 53]);
        assert_eq!(chosen(by_share, [(210, 0), (1700, 0)]), [53, 52]);
        let by_survival = [(50, 0), (50, 50)];
        assert_eq!(chosen(by_survival, [(900, 800), (900, 0)]), [53, 52]);
        let filling = [(45, 0), (400, 400)];
        assert_eq!(chosen(filling, [(1700, 0), (210, 210)]), [52, 53]);
    }

    #[test]
    fn places_that_cannot_be_told_apart_get_the_line_that_calls_both() {
        let places = [(1700, 0), (210, 210)];
        for earlier in [[(0, 0), (0, 0)], [(30, 0), (1, 1)]] {
            assert_eq!(chosen(earlier, places), [CALLER; 2], "{earlier:?}");
        }
        assert_eq!(chosen([(50, 0); 2], [(900, 0); 2]), [CALLER; 2]);
    }

    #[test]
    fn chance_never_gives_a_place_the_other_line() {
        let mut random = fastrand::Rng::with_seed(25);
        let mut named = 0;
        for _ in 0..300 {
            let (share, survival) = (random.f64(), [random.f64(), random.f64()]);
            let mut draw = |most| {
                let mut drawn = [(0, 0); 2];
                for _ in 0..random.usize(20..most) {
                    let line = usize::from(random.f64() < share);
                    drawn[line].0 += 1;
                    drawn[line].1 += u64::from(random.f64() < survival[line]);
                }
                drawn
            };
            let (earlier, [first, second]) = (draw(500), draw(3000));
            let lines = chosen(earlier, [second, first]);
            assert!(lines[0] != 52 && lines[1] != 53, "{earlier:?}");
            named += usize::from(lines == [53, 52]);
        }
        assert!(named > 100, "{named}");
    }
}
