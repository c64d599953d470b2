//! A chart as a page shows it.

use std::collections::HashMap;

use gctest_record::Collection;

use super::Chart;

/// The number of `.series-N` rules in the style sheet.
pub(crate) const COLOURS: usize = 6;

/// The style sheet's class for each series that has a colour of its own, by the series' name.
pub(crate) type Colours = HashMap<String, &'static str>;

#[derive(Clone, Debug)]
pub(crate) struct Figure {
    pub chart: Chart,
    /// How to read it.
    pub reading: &'static str,
    pub colours: Colours,
    /// Its lines are the tops of areas, the highest first.
    pub stacked: bool,
}

impl Figure {
    /// Moves each axis's unit from its label to its ticks, where it cannot be missed.
    pub fn new(mut chart: Chart, reading: &'static str, colours: Colours) -> Self {
        for axis in [&mut chart.x, &mut chart.y] {
            let unit = std::mem::take(&mut axis.unit);
            for tick in axis.ticks.iter_mut().filter(|_| !unit.is_empty()) {
                tick.label += &format!(" {unit}");
            }
        }
        Self {
            chart,
            reading,
            colours,
            stacked: false,
        }
    }

    pub fn colour(&self, series: usize) -> String {
        let own = self.colours.get(&self.chart.series[series].name);
        own.map_or_else(|| format!("series-{}", series % COLOURS), |&own| own.into())
    }
}

/// The same in every chart.
pub(crate) fn colour_of(collection: &Collection) -> &'static str {
    match collection.generation {
        0 => "gen0",
        1 => "gen1",
        _ if collection.background => "gen2-background",
        _ => "gen2",
    }
}
