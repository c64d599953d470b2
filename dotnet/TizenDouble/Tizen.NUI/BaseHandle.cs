using System;
using System.Threading;

namespace Tizen.NUI;

public class BaseHandle : IDisposable
{
    // The first handle is the window, which the main loop's thread makes.
    private static readonly Thread UiThread = Thread.CurrentThread;

    private bool _disposed;

    internal BaseHandle() => CheckUse();

    public void Dispose()
    {
        CheckUse();
        Release();
        _disposed = true;
        GC.SuppressFinalize(this);
    }

    private protected virtual void Release()
    {
    }

    /// <summary>Fails loudly where the real toolkit would crash or draw nothing.</summary>
    private protected void CheckUse()
    {
        if (Thread.CurrentThread != UiThread)
        {
            throw new InvalidOperationException("NUI was used off the UI thread");
        }

        if (_disposed)
        {
            throw new ObjectDisposedException(GetType().Name);
        }
    }

    private protected void Set<T>(ref T field, T value)
    {
        CheckUse();
        field = value;
    }
}
