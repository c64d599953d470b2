using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace GcTest.Planted;

/// <summary>Ways of behaving that test the recording itself. Each is what it adds to a request.</summary>
internal static class Habits
{
    private static object? _latest;

    /// <summary>With the request's own work, this allocates about 3 GB a second.</summary>
    public static void Churn(int request)
    {
        for (int part = 0; part < 32; part++)
        {
            _latest = new Order(request, 200);
        }
    }

    /// <summary>The runtime has ended its trace by then. The sleep outlasts a reading of the hook.</summary>
    public static Action<int> AllocateAtExit()
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) =>
        {
            for (int part = 0; part < 50; part++)
            {
                _latest = new byte[1_000_000];
            }

            Thread.Sleep(200);
        };
        return _ => { };
    }

    public static void EndWithoutCollections(int request)
    {
        if (request == 200_000)
        {
            _ = GC.TryStartNoGCRegion(100_000_000);
        }
    }

    /// <summary>The process stays until it is killed.</summary>
    public static Action<int> Linger()
    {
        new Thread(() => Thread.Sleep(Timeout.Infinite)).Start();
        return _ => { };
    }

    /// <summary>Managed and native code each have their own environment to give a child.</summary>
    public static Action<int> ShowHooksOfAChild()
    {
        string? native = Marshal.PtrToStringAnsi(NativeVariable("DOTNET_STARTUP_HOOKS\0"u8.ToArray()));
        Console.WriteLine($"hooks=[{Environment.GetEnvironmentVariable("DOTNET_STARTUP_HOOKS")}{native}]");
        return _ => { };
    }

    [DllImport("libc", EntryPoint = "getenv")]
    [DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories)]
    private static extern nint NativeVariable(byte[] name);
}
