//! What the toolkit is asked to show.

/// One whole screen. Labels lie above boxes, and later boxes above earlier ones.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Frame {
    pub boxes: Vec<Block>,
    pub labels: Vec<Label>,
}

/// Pixels from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub(crate) fn contains(self, x: i32, y: i32) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }
}

/// 0xRRGGBB
pub type Color = u32;

/// A filled rectangle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub rect: Rect,
    pub color: Color,
}

/// One line of text, centred between the top and the bottom of `rect`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    pub rect: Rect,
    pub color: Color,
    pub text: String,
    pub font_pixels: i32,
    pub align: Align,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Center,
    Right,
}
