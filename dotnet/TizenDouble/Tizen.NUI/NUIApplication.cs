using Tizen.Applications;

namespace Tizen.NUI;

public class NUIApplication : CoreApplication
{
    private bool _exiting;

    public override void Run(string[] args)
    {
        var console = new ConsoleDriver(this);
        OnCreate();
        while (!_exiting)
        {
            console.ObeyNext(Timer.MillisecondsToNextTick);
            Timer.RaiseDueTick();
        }

        OnTerminate();
    }

    public override void Exit() => _exiting = true;

    protected virtual void OnPause()
    {
    }

    protected virtual void OnResume()
    {
    }

    internal void RaisePause() => OnPause();

    internal void RaiseResume() => OnResume();

    internal void RaiseLowMemory() => OnLowMemory(new LowMemoryEventArgs(LowMemoryStatus.SoftWarning));
}
