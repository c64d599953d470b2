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

/// The candidate at `offset`, and whether that is sure. If it cannot be told, the lines that all candidates come through.
pub(crate) fn choose(
    mut found: Vec<Lines>,
    offset: u32,
    places: &Places,
    confirmed: impl Fn(&[Line]) -> Sampled,
) -> Option<(Lines, bool)> {
    if found
        .iter()
        .any(|other| other[0].calls != found[0][0].calls)
    {
        found.iter_mut().for_each(|lines| lines[0].calls = None);
    }
    // Several ways can lead to one line.
    if found.len() != places.len() {
        let mut shortest = Vec::<Lines>::new();
        for lines in found {
            match shortest.iter_mut().find(|known| known[0].is(&lines[0])) {
                Some(known) if lines.len() < known.len() => *known = lines,
                Some(_) => {}
                None => shortest.push(lines),
            }
        }
        found = shortest;
    }
    let first = found.first()?;
    let is_sure = found.iter().all(|other| other[0].is(&first[0]));
    let agreed = |other: &Lines| {
        let pairs = first.iter().rev().zip(other.iter().rev());
        pairs.take_while(|(one, other)| one.is(other)).count()
    };
    let shared = found.iter().map(agreed).min()?;
    if found.len() == places.len() {
        let place = places.range(..offset).count();
        let earlier = Vec::from_iter(found.iter().map(|lines| confirmed(lines)));
        let alike = only_alike(&earlier, &Vec::from_iter(places.values().copied()), place);
        // The statements of one stretch of the map keep their order, and the ways to one line name the same site.
        if let Some(index) = alike.or((shared == 0 || is_sure).then_some(place)) {
            return Some((found.swap_remove(index), is_sure));
        }
    }
    Some((first[first.len() - shared.max(1)..].to_vec(), is_sure))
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

/// The line that behaves as `place` does, unless another does too, or another place behaves as that line.
fn only_alike(lines: &[Sampled], places: &[Sampled], place: usize) -> Option<usize> {
    if lines.iter().any(|line| count(line) < FEWEST_SAMPLES) {
        return None;
    }
    let [of_lines, of_places] = [lines, places].map(|all| all.iter().map(count).sum::<f64>());
    let survival = |of: &Sampled| of.survived_bytes as f64 / of.allocated_bytes.max(1) as f64;
    let are_alike = |line: &Sampled, place: &Sampled| {
        let ratio = (count(line) / of_lines) / (count(place) / of_places);
        let deviation = (1.0 / count(line) + 1.0 / count(place)).sqrt();
        ratio.ln().abs() <= SHARE_DRIFT.ln() + CHANCE * deviation
            && (survival(line) - survival(place)).abs() <= SURVIVAL_DRIFT + deviation / 2.0
    };
    let mut alike = (0..lines.len()).filter(|&line| are_alike(&lines[line], &places[place]));
    let line = alike.next().filter(|_| alike.next().is_none())?;
    let claims = places.iter().filter(|of| are_alike(&lines[line], of));
    (claims.count() == 1).then_some(line)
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
            let confirmed = |lines: &[Line]| confirmed.of(lines, None);
            choose(found.to_vec(), offset, &places, confirmed)
                .unwrap()
                .0[0]
                .number
        })
    }

    #[test]
    fn places_get_the_lines_that_behave_as_they_do_in_either_order() {
        let by_share = [(400, 0), (45, 0)];
        assert_eq!(chosen(by_share, [(1700, 0), (210, 0)]), [52, 53]);
        assert_eq!(chosen(by_share, [(210, 0), (1700, 0)]), [53, 52]);
        let by_survival = [(50, 0), (50, 50)];
        assert_eq!(chosen(by_survival, [(900, 800), (900, 0)]), [53, 52]);
    }

    #[test]
    fn places_that_cannot_be_told_apart_get_the_line_that_calls_both() {
        let places = [(1700, 0), (210, 210)];
        for earlier in [
            [(0, 0), (0, 0)],
            [(30, 0), (1, 1)],
            // Start-up had the opposite shares, but not the opposite survivors.
            [(45, 0), (400, 400)],
        ] {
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
