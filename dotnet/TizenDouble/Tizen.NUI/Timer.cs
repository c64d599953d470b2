using System;
using System.Diagnostics;
using System.Threading;

namespace Tizen.NUI;

public delegate R EventHandlerWithReturnType<T, U, R>(T source, U e);

/// <summary>The double runs one timer at a time, which is all that the app needs.</summary>
public class Timer(uint milliSec) : BaseHandle
{
    private static readonly Stopwatch SinceTick = new();
    private static Timer? s_running;

    private uint _interval = milliSec;

    public event EventHandlerWithReturnType<object, TickEventArgs, bool>? Tick;

    /// <summary>Like the real one, setting it starts the timer anew.</summary>
    public uint Interval
    {
        get => _interval;
        set
        {
            _interval = value;
            Start();
        }
    }

    internal static int MillisecondsToNextTick =>
        s_running is null ? Timeout.Infinite : (int)Math.Max(0, s_running._interval - SinceTick.ElapsedMilliseconds);

    public void Start()
    {
        Set(ref s_running, this);
        SinceTick.Restart();
    }

    public void Stop() => Set(ref s_running, null);

    internal static void RaiseDueTick()
    {
        if (MillisecondsToNextTick == 0)
        {
            RaiseTick();
        }
    }

    internal static void RaiseTick()
    {
        SinceTick.Restart();
        if (s_running?.Tick?.Invoke(s_running, new TickEventArgs()) == false)
        {
            s_running = null;
        }
    }

    public class TickEventArgs : EventArgs;
}
