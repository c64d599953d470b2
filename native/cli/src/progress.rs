//! Progress on standard error: a bar on a terminal, otherwise a plain line for each tenth.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::output;

const STEPS: u64 = 1000;
const REDRAWS_PER_SECOND: u8 = 10;

pub struct Progress {
    label: String,
    bar: ProgressBar,
    tenths_shown: Option<u32>,
}

impl Progress {
    pub fn new(label: impl Into<String>) -> Self {
        let label = label.into();
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {percent:>3}%  {eta} left")
            .expect("the template is valid")
            .progress_chars("=> ");
        let bar = ProgressBar::with_draw_target(
            Some(STEPS),
            ProgressDrawTarget::stderr_with_hz(REDRAWS_PER_SECOND),
        )
        .with_style(style)
        .with_prefix(label.clone())
        .with_finish(ProgressFinish::AndClear);
        Self {
            label,
            bar,
            tenths_shown: None,
        }
    }

    /// `fraction` is from 0 to 1.
    pub fn show(&mut self, fraction: f64) {
        self.bar.set_position((fraction * STEPS as f64) as u64);
        let tenths = Some((fraction * 10.0) as u32);
        if self.bar.is_hidden() && tenths > self.tenths_shown {
            self.tenths_shown = tenths;
            output::note(format_args!(
                "{}: {}%",
                self.label,
                (fraction * 100.0) as u32
            ));
        }
    }
}
