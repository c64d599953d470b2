//! The screen of a run. It keeps the same boxes and labels throughout, so the toolkit makes none.

use std::time::Duration;

use super::{Area, Canvas, Font, color};

pub struct Progress {
    pub title: String,
    pub subtitle: String,
    pub fraction: f64,
    pub elapsed: Duration,
    pub stopping: bool,
}

impl Progress {
    /// Assumes that the rest goes at the pace so far, once there is a pace to speak of.
    fn time_left(&self) -> String {
        if self.stopping {
            return "Stopping".into();
        }
        if self.fraction < 0.01 {
            return "Starting".into();
        }
        let seconds = self.elapsed.as_secs_f64() * (1.0 - self.fraction) / self.fraction;
        match seconds.ceil() as u64 {
            0 => "Finishing".into(),
            seconds @ ..=99 => format!("About {seconds} s left"),
            seconds => format!("About {} min left", (seconds + 30) / 60),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, hint: &str) {
        canvas.heading(&self.title, "");
        canvas.hint(hint);
        canvas.button("Stop");
        let (column, big, small) = if canvas.round {
            (Area::new(50.0, 62.0, 260.0, 0.0), 80.0, 18.0)
        } else {
            (Area::new(190.0, 130.0, 900.0, 0.0), 190.0, 30.0)
        };
        let line = |y: f32, height: f32| Area {
            y,
            height,
            ..column
        };
        let quiet = Font::centered(small, color::QUIET);
        let subtitle = line(column.y, small * 1.6);
        let percent = line(subtitle.bottom(), big * 1.5);
        let bar = line(percent.bottom(), small * 0.7);
        let whole_percent = (self.fraction * 100.0).floor();
        canvas.label(subtitle, quiet, &self.subtitle);
        canvas.label(
            percent,
            Font::centered(big, color::TEXT),
            &format!("{whole_percent}%"),
        );
        canvas.fill(bar, color::GRID);
        let done = Area {
            width: bar.width * whole_percent as f32 / 100.0,
            ..bar
        };
        canvas.fill(done, color::GOOD);
        canvas.label(
            line(bar.bottom() + small, small * 1.6),
            quiet,
            &self.time_left(),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_follows_the_pace_so_far() {
        let after = |seconds, fraction| {
            let elapsed = Duration::from_secs(seconds);
            let (title, subtitle) = Default::default();
            Progress {
                title,
                subtitle,
                fraction,
                elapsed,
                stopping: false,
            }
            .time_left()
        };
        assert_eq!(after(3, 0.0), "Starting");
        assert_eq!(after(10, 0.25), "About 30 s left");
        assert_eq!(after(100, 0.25), "About 5 min left");
        assert_eq!(after(10, 1.0), "Finishing");
    }
}
