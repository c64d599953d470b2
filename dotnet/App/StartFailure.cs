using System;
using System.Text.RegularExpressions;
using Tizen.NUI;
using Tizen.NUI.BaseComponents;

namespace GcTest.App;

/// <summary>The one screen that is laid out here, since the library is not there to do it.</summary>
internal static class StartFailure
{
    public const string LogTag = "TizenGCTest";
    private const string LaunchFileName = "org.tizen.example.TizenGCTest.rpm";

    public static void Show(Window window, Exception error, Action exit)
    {
        // The runtime puts advice on debugging before the loader's own words, and a watch has no room for it.
        string cause = error.Message.Split("environment variable:")[^1].Trim();
        string heading = error is DllNotFoundException or BadImageFormatException
            ? "Cannot load the native library. A retail TV needs Tizen 6.0 or later."
            : "The app cannot start.";
        Tizen.Log.Error(LogTag, $"{heading}\n{cause}");
        StartError.Send(LaunchFileName, $"{heading} {cause}");
        Size2D size = window.Size;
        window.BackgroundColor = new Color(0, 0, 0, 1);

        // The middle 70% of each side lies within a round display.
        window.Add(new TextLabel
        {
            // Without the folders of each path, which would fill a watch's screen.
            Text = $"{heading}\n{Regex.Replace(cause, "/[^:'\\n]*/", "")}",
            TextColor = new Color(1, 1, 1, 1),
            MultiLine = true,
            PixelSize = Math.Max(size.Height / 28f, 20),
            HorizontalAlignment = HorizontalAlignment.Center,
            VerticalAlignment = VerticalAlignment.Center,
            PositionX = size.Width * 0.15f,
            PositionY = size.Height * 0.15f,
            SizeWidth = size.Width * 0.7f,
            SizeHeight = size.Height * 0.7f,
        });
        window.KeyEvent += (_, e) =>
        {
            if (e.Key.State == Key.StateType.Down)
            {
                exit();
            }
        };
    }
}
