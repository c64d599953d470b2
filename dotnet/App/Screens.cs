using System;
using System.IO;
using System.Runtime.InteropServices;
using GcTest.Interop;

namespace GcTest.App;

/// <summary>The library's side of the app, which decides all that is run and shown.</summary>
internal sealed class Screens : IDisposable
{
    private readonly ManagedRuntime _runtime;
    private readonly ulong _handle;

    public Screens(Tizen.NUI.Size2D window, Tizen.Applications.DirectoryInfo folders)
    {
        // Where Tizen's launcher looks for a library differs by version, so it is not asked.
        string cpu = RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant();
        Library.Load(Path.GetFullPath(Path.Combine(folders.Resource, "..", "lib", cpu, "libgctest.so")));
        _runtime = new ManagedRuntime();
        Library.Check(Native.gctest_app_open(
            _runtime.Handle,
            (uint)window.Width,
            (uint)window.Height,
            folders.Resource,
            folders.Data,
            PlatformFact("http://tizen.org/system/model_name"),
            PlatformFact("http://tizen.org/feature/platform.version"),
            out _handle));
    }

    public void SendKey(string name, bool down, uint milliseconds) =>
        Library.Check(Native.gctest_app_key_event(_handle, name, down ? 1u : 0u, milliseconds));

    /// <summary>Says that a tick's frame is on the views. Gives the milliseconds until the next is due, or 0.</summary>
    public uint Drawn()
    {
        Library.Check(Native.gctest_app_drawn(_handle, out uint milliseconds));
        return milliseconds;
    }

    public void Send(AppEvent kind, int x, int y) => Library.Check(Native.gctest_app_event(_handle, (uint)kind, x, y));

    public AppFrame Frame()
    {
        Library.Check(Native.gctest_app_frame(_handle, out AppFrame frame));
        return frame;
    }

    public AppItem Box(int index)
    {
        Library.Check(Native.gctest_app_box(_handle, (uint)index, out AppItem box));
        return box;
    }

    public AppItem Label(int index, Span<char> text)
    {
        Span<ushort> units = MemoryMarshal.Cast<char, ushort>(text);
        Library.Check(Native.gctest_app_label(_handle, (uint)index, out AppItem label, out units[0], (uint)units.Length));
        return label;
    }

    /// <summary>Cancels a run that is under way, and waits for its record.</summary>
    public void Dispose()
    {
        _ = Native.gctest_app_close(_handle);
        _runtime.Dispose();
    }

    private static string PlatformFact(string key) =>
        Tizen.System.Information.TryGetValue(key, out string? value) ? value ?? "" : "";
}
