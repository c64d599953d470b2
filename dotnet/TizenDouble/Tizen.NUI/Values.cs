using System;

namespace Tizen.NUI;

public class Disposable : IDisposable
{
    public void Dispose() => GC.SuppressFinalize(this);
}

public class Color(float r, float g, float b, float a) : Disposable
{
    internal string Hex => $"{Byte(r):x2}{Byte(g):x2}{Byte(b):x2}{Byte(a):x2}";

    private static int Byte(float channel) => (int)Math.Round(channel * 255);
}

public class Size2D(int width, int height) : Disposable
{
    public int Width { get; set; } = width;

    public int Height { get; set; } = height;
}

public class Vector2(float x, float y) : Disposable
{
    public float X { get; set; } = x;

    public float Y { get; set; } = y;
}

public enum HorizontalAlignment
{
    Begin = 0,
    Center = 1,
    End = 2,
}

public enum VerticalAlignment
{
    Top = 0,
    Center = 1,
    Bottom = 2,
}
