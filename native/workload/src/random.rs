//! The sequence of .NET's seeded `System.Random` (Knuth's subtractive generator).

const MODULUS: i32 = i32::MAX;
const LAG: usize = 55;

pub(crate) struct SubtractiveRandom {
    /// Indexed from 1, as the algorithm is stated.
    state: [i32; LAG + 1],
    lead: usize,
    trail: usize,
}

fn subtract(x: i32, y: i32) -> i32 {
    let difference = x - y;
    if difference < 0 {
        difference + MODULUS
    } else {
        difference
    }
}

impl SubtractiveRandom {
    pub(crate) fn new(seed: u32) -> Self {
        let mut state = [0; LAG + 1];
        let (mut older, mut newer) = (161_803_398 - seed as i32, 1);
        state[LAG] = older;
        for n in 1..LAG {
            state[21 * n % LAG] = newer;
            (older, newer) = (newer, subtract(older, newer));
        }
        for i in (0..4).flat_map(|_| 1..=LAG) {
            state[i] = subtract(state[i], state[1 + (i + 30) % LAG]);
        }
        Self {
            state,
            lead: 0,
            trail: 21,
        }
    }

    fn raw(&mut self) -> i32 {
        let advance = |position| if position == LAG { 1 } else { position + 1 };
        (self.lead, self.trail) = (advance(self.lead), advance(self.trail));
        let value = subtract(self.state[self.lead], self.state[self.trail]).min(MODULUS - 1);
        self.state[self.lead] = value;
        value
    }

    pub(crate) fn below_1000(&mut self) -> u32 {
        (f64::from(self.raw()) * (1.0 / f64::from(MODULUS)) * 1000.0) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_dotnet() {
        for (seed, raw, first, thousandth) in [
            (
                0,
                1_559_595_546,
                [726, 817, 768, 558, 206, 558, 906, 442],
                604,
            ),
            (1, 534_011_718, [248, 110, 467, 771, 657, 432, 354, 943], 41),
            (
                42,
                1_434_747_710,
                [668, 140, 125, 522, 168, 262, 724, 512],
                966,
            ),
        ] {
            assert_eq!(SubtractiveRandom::new(seed).raw(), raw);
            let mut random = SubtractiveRandom::new(seed);
            let drawn: Vec<u32> = (0..1000).map(|_| random.below_1000()).collect();
            assert_eq!(drawn[..8], first);
            assert_eq!(drawn[999], thousandth);
        }
    }
}
