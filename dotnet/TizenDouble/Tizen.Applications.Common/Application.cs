using System;

namespace Tizen.Applications;

public abstract class Application : IDisposable
{
    public DirectoryInfo DirectoryInfo { get; } = new();

    public virtual void Run(string[] args)
    {
    }

    public abstract void Exit();

    public void Dispose()
    {
        Dispose(true);
        GC.SuppressFinalize(this);
    }

    protected virtual void Dispose(bool disposing)
    {
    }
}

/// <summary>The folders that the launcher was given. Like Tizen's, they end with a slash.</summary>
public class DirectoryInfo
{
    internal DirectoryInfo()
    {
    }

    public string Data => $"{AppContext.GetData("Tizen.DataFolder")}/";

    public string Resource => $"{AppContext.GetData("Tizen.PackageRoot")}/res/";
}

public class LowMemoryEventArgs(LowMemoryStatus status) : EventArgs
{
    public LowMemoryStatus LowMemoryStatus { get; } = status;
}

public enum LowMemoryStatus
{
    None = 0,
    Normal = 1,
    SoftWarning = 2,
    HardWarning = 4,
}
