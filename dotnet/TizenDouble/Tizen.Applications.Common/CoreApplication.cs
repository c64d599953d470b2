using System;

namespace Tizen.Applications;

public class CoreApplication : Application
{
    // The real constructor takes a backend, which only NUIApplication supplies.
    internal CoreApplication()
    {
    }

    public override void Exit()
    {
    }

    protected virtual void OnCreate()
    {
    }

    protected virtual void OnTerminate()
    {
    }

    /// <summary>Like the real one, it forces a collection; an app that measures must not call it.</summary>
    protected virtual void OnLowMemory(LowMemoryEventArgs e) => GC.Collect();
}
