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
        window.WheelEvent += (_, e) => Send(AppEvent.Turn, e.Wheel.Z);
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
        return _running;
    }

    private void OnKey(object sender, Window.KeyEventArgs e)
    {
        if (e.Key.State == Key.StateType.Down)
        {
            _screens?.SendKey(e.Key.KeyPressedName);
            Refresh();
        }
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
            KeepDisplayOn(_running);
            if (_running)
            {
                _timer?.Start();
            }
        }

        if (frame.closed != 0)
        {
            Exit();
        }
    }

    /// <summary>If the platform refuses and the display sleeps, the record shows that the app was hidden.</summary>
    private static void KeepDisplayOn(bool on)
    {
        try
        {
            Window.Instance.SetScreenOffMode(on ? ScreenOffMode.Never : ScreenOffMode.Timout);
        }
        catch (Exception error)
        {
            Tizen.Log.Error(StartFailure.LogTag, $"cannot keep the display on: {error.Message}");
        }
    }
}
