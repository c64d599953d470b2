using System;
using GcTest.Interop;
using Tizen.Applications;
using Tizen.NUI;

namespace GcTest.App;

/// <summary>Passes the toolkit's events to the library, and shows what it answers. All on the UI thread.</summary>
internal sealed class GcTestApp : NUIApplication
{
    private const uint TickMilliseconds = 200;

    private Screens? _screens;
    private Renderer? _renderer;
    private Timer? _timer;
    private bool _running;
    private bool _drawingFrames;

    private static void Main(string[] args) => new GcTestApp().Run(args);

    protected override void OnCreate()
    {
        base.OnCreate();
        Window window = Window.Instance;
        try
        {
            _screens = new Screens(window.Size, DirectoryInfo);
        }
        catch (Exception error)
        {
            StartFailure.Show(window, error, Exit);
            return;
        }

        _renderer = new Renderer(window, _screens);
        _timer = new Timer(TickMilliseconds);
        _timer.Tick += OnTick;
        window.KeyEvent += OnKey;
        window.TouchEvent += OnTouch;

        // On Tizen 6.0 and 6.5 the bezel's Z is 0, and Direction has its step.
        window.WheelEvent += (_, e) => Send(AppEvent.Turn, e.Wheel.Z != 0 ? e.Wheel.Z : e.Wheel.Direction);
        Refresh();
    }

    // The base method would force a collection in the middle of the measurement.
    protected override void OnLowMemory(LowMemoryEventArgs e) => Send(AppEvent.LowMemory);

    protected override void OnPause()
    {
        base.OnPause();
        Send(AppEvent.Paused);
    }

    protected override void OnResume()
    {
        base.OnResume();
        Send(AppEvent.Resumed);
    }

    protected override void OnTerminate()
    {
        _timer?.Stop();
        _screens?.Dispose();
        _screens = null;
        base.OnTerminate();
    }

    private bool OnTick(object sender, Timer.TickEventArgs e)
    {
        Send(AppEvent.Tick);
        uint due = _screens?.Drawn() ?? 0;
        if (_timer is not null && (due != 0 || _drawingFrames))
        {
            // No whole number of milliseconds is a frame, so the timer is set anew for each.
            _drawingFrames = due != 0;
            _timer.Interval = _drawingFrames ? due : TickMilliseconds;
        }

        return _running;
    }

    private void OnKey(object sender, Window.KeyEventArgs e)
    {
        _screens?.SendKey(e.Key.KeyPressedName, e.Key.State == Key.StateType.Down, e.Key.Time);
        Refresh();
    }

    private void OnTouch(object sender, Window.TouchEventArgs e)
    {
        PointStateType state = e.Touch.GetState(0);
        if (state is PointStateType.Down or PointStateType.Up)
        {
            using Vector2 point = e.Touch.GetScreenPosition(0);
            Send(state == PointStateType.Down ? AppEvent.Press : AppEvent.Release, (int)point.X, (int)point.Y);
        }
    }

    private void Send(AppEvent kind, int x = 0, int y = 0)
    {
        _screens?.Send(kind, x, y);
        Refresh();
    }

    private void Refresh()
    {
        if (_screens is null)
        {
            return;
        }

        AppFrame frame = _screens.Frame();
        _renderer?.Show(frame);
        if (_running != (frame.running != 0))
        {
            _running = !_running;
            bool obeyed = KeepDisplayOn(_running);
            if (_running)
            {
                _timer?.Start();
                if (!obeyed)
                {
                    _screens.Send(AppEvent.DisplayRefused, 0, 0);
                }
            }
        }

        if (frame.closed != 0)
        {
            Exit();
        }
    }

    private static bool KeepDisplayOn(bool on)
    {
        try
        {
            return Window.Instance.SetScreenOffMode(on ? ScreenOffMode.Never : ScreenOffMode.Timout);
        }
        catch (Exception error)
        {
            Tizen.Log.Error(StartFailure.LogTag, $"cannot keep the display on: {error.Message}");
            return false;
        }
    }
}
