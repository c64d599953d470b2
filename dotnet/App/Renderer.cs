using System;
using System.Collections.Generic;
using GcTest.Interop;
using Tizen.NUI;
using Tizen.NUI.BaseComponents;

namespace GcTest.App;

/// <summary>
/// Keeps a view for each of a frame's boxes and labels. Every NUI setter allocates on the heap under
/// test, so only what has changed is set.
/// </summary>
internal sealed class Renderer
{
    /// <summary>More than the library fits on one line.</summary>
    private const int LongestText = 512;

    private readonly Screens _screens;
    private readonly Layer<View> _boxes;
    private readonly Layer<TextLabel> _labels;
    private readonly Dictionary<uint, Color> _colors = [];

    public Renderer(Window window, Screens screens)
    {
        _screens = screens;
        _boxes = new(window, new View(), () => new View());
        _labels = new(window, new View(), () => new TextLabel { Ellipsis = false, VerticalAlignment = VerticalAlignment.Center });
    }

    public void Show(AppFrame frame)
    {
        _boxes.Resize(frame.boxes);
        for (int index = 0; index < frame.boxes; index++)
        {
            ShowBox(_boxes[index], _screens.Box(index));
        }

        Span<char> text = stackalloc char[LongestText];
        _labels.Resize(frame.labels);
        for (int index = 0; index < frame.labels; index++)
        {
            AppItem label = _screens.Label(index, text);
            ShowLabel(_labels[index], label, text[..label.text_length]);
        }
    }

    private void ShowBox(Slot<View> slot, AppItem box)
    {
        if (slot.Shown?.color != box.color)
        {
            slot.View.BackgroundColor = ColorOf(box.color);
        }

        slot.MoveTo(box);
    }

    private void ShowLabel(Slot<TextLabel> slot, AppItem label, ReadOnlySpan<char> text)
    {
        if (slot.Shown?.color != label.color)
        {
            slot.View.TextColor = ColorOf(label.color);
        }

        if (slot.Shown?.font_pixels != label.font_pixels)
        {
            slot.View.PixelSize = label.font_pixels;
        }

        if (slot.Shown?.align != label.align)
        {
            slot.View.HorizontalAlignment = (HorizontalAlignment)label.align;
        }

        if (!text.SequenceEqual(slot.Text))
        {
            slot.View.Text = slot.Text = text.ToString();
        }

        slot.MoveTo(label);
    }

    private Color ColorOf(uint rgb)
    {
        if (!_colors.TryGetValue(rgb, out Color? color))
        {
            _colors[rgb] = color = new Color((byte)(rgb >> 16) / 255f, (byte)(rgb >> 8) / 255f, (byte)rgb / 255f, 1);
        }

        return color;
    }
}
