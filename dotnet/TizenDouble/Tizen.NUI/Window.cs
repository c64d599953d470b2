using System;
using System.Globalization;
using Tizen.NUI.BaseComponents;

namespace Tizen.NUI;

public class Window : BaseHandle
{
    private Window()
    {
    }

    public event EventHandler<KeyEventArgs>? KeyEvent;

    public event EventHandler<TouchEventArgs>? TouchEvent;

    public event EventHandler<WheelEventArgs>? WheelEvent;

    public static Window Instance { get; } = new();

    /// <summary>Set by the variables that size the real toolkit's window on a desktop.</summary>
    public Size2D Size { get; } = new(Dimension("DALI_WINDOW_WIDTH", 1920), Dimension("DALI_WINDOW_HEIGHT", 1080));

    public Color? BackgroundColor { get; set; }

    internal View Root { get; } = new();

    internal ScreenOffMode ScreenOffMode { get; private set; }

    public void Add(View view) => Root.Add(view);

    public bool SetScreenOffMode(ScreenOffMode screenOffMode)
    {
        if (Environment.GetEnvironmentVariable("DOUBLE_REFUSES_SCREEN_MODE") is not null)
        {
            return false;
        }

        ScreenOffMode = screenOffMode;
        return true;
    }

    internal void Raise(Key key) => KeyEvent?.Invoke(this, new KeyEventArgs { Key = key });

    internal void Raise(Touch touch) => TouchEvent?.Invoke(this, new TouchEventArgs { Touch = touch });

    internal void Raise(Wheel wheel) => WheelEvent?.Invoke(this, new WheelEventArgs { Wheel = wheel });

    private static int Dimension(string variable, int otherwise) =>
        Environment.GetEnvironmentVariable(variable) is string text ? int.Parse(text, CultureInfo.InvariantCulture) : otherwise;

    public class KeyEventArgs : EventArgs
    {
        public Key Key { get; set; } = null!;
    }

    public class TouchEventArgs : EventArgs
    {
        public Touch Touch { get; set; } = null!;
    }

    public class WheelEventArgs : EventArgs
    {
        public Wheel Wheel { get; set; } = null!;
    }
}

public enum ScreenOffMode
{
    Timout = 0,
    Never = 1,
}
