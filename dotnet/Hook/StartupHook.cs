using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

/// <summary>Tells <c>gctest run</c> how many bytes this process has allocated, which no event does.</summary>
/// <remarks>The runtime looks for this name, outside any namespace. Nothing here may fail the program.</remarks>
internal static class StartupHook
{
    private const string HooksVariable = "DOTNET_STARTUP_HOOKS";
    private const string InboxVariable = "GCTEST_INBOX";
    private const int StackBytes = 256 << 10;

    /// <summary>The process's id, the time in nanoseconds, and the bytes.</summary>
    private static readonly byte[] Reading = new byte[24];

    private static Func<bool, long>? s_allocatedBytes;
    private static FileStream? s_inbox;
    private static bool s_isExiting;

    /// <summary>RuntimeInformation would load one more assembly into the program.</summary>
    private static bool IsWindows => Path.DirectorySeparatorChar == '\\';

    public static void Initialize()
    {
        try
        {
            try
            {
                OpenInbox();
            }
            finally
            {
                // Not sooner: gctest tells by the variable that the hook runs.
                HideFromChildren();
            }
            s_allocatedBytes = (Func<bool, long>)Delegate.CreateDelegate(typeof(Func<bool, long>), typeof(GC), "GetTotalAllocatedBytes");
            Put(0, IsWindows ? GetCurrentProcessId() : getpid());
            AppDomain.CurrentDomain.ProcessExit += static (_, _) => ReportExit();
            AppDomain.CurrentDomain.UnhandledException += static (_, _) => Report();
            new Thread(KeepReporting, StackBytes) { IsBackground = true, Name = "gctest" }.Start();
        }
        catch (Exception)
        {
            // gctest then goes by the events.
        }
    }

    private static void OpenInbox()
    {
        // Windows does not announce a runtime's pipe, and .NET Core 3 cannot wait for a tracer itself.
        bool mustWait = IsWindows && Environment.Version.Major < 5;
        FileAccess access = mustWait ? FileAccess.ReadWrite : FileAccess.Write;
        // There, .NET Core 3 opens a pipe only by its extended path.
        string inbox = Environment.GetEnvironmentVariable(InboxVariable).Replace(@"\\.\", @"\\?\", StringComparison.Ordinal);
        s_inbox = new FileStream(inbox, FileMode.Open, access, FileShare.ReadWrite, bufferSize: 1);
        if (mustWait)
        {
            _ = s_inbox.ReadByte();
        }
    }

    /// <summary>A child that could not read this assembly would not start.</summary>
    private static void HideFromChildren()
    {
        string? hooks = Environment.GetEnvironmentVariable(HooksVariable);
        if (hooks is null || !hooks.StartsWith(typeof(StartupHook).Assembly.Location, StringComparison.Ordinal))
        {
            return;
        }
        int separator = hooks.IndexOf(Path.PathSeparator);
        string? others = separator < 0 ? null : hooks.Substring(separator + 1);
        Environment.SetEnvironmentVariable(HooksVariable, others);
        if (!IsWindows)
        {
            // Native code has its own copy of the environment.
            _ = others is null ? unsetenv(HooksVariable) : setenv(HooksVariable, others, 1);
        }
    }

    /// <summary>A signal leaves no time for a last reading, so the latest is never over a hundredth of the run old.</summary>
    private static void KeepReporting()
    {
        for (long sleptMs = 0; Report();)
        {
            int ms = (int)Math.Clamp(sleptMs / 100, 5, 20);
            lock (Reading)
            {
                _ = Monitor.Wait(Reading, s_isExiting ? 1 : ms);
            }
            sleptMs += ms;
        }
    }

    /// <summary>The program's own handlers run after this one, and nothing tells when they have ended.</summary>
    private static void ReportExit()
    {
        lock (Reading)
        {
            s_isExiting = Report();
            Monitor.Pulse(Reading);
        }
    }

    /// <summary>Allocates nothing, and stops no thread. False once gctest has gone.</summary>
    private static bool Report()
    {
        try
        {
            lock (Reading)
            {
                Put(16, s_allocatedBytes!(false));
                Put(8, (long)(Stopwatch.GetTimestamp() * (1e9 / Stopwatch.Frequency)));
                s_inbox!.Write(Reading, 0, Reading.Length);
                s_inbox.Flush();
            }
            return true;
        }
        catch (Exception)
        {
            return false;
        }
    }

    private static unsafe void Put(int offset, long number)
    {
        fixed (byte* place = &Reading[offset])
        {
            *(long*)place = number;
        }
    }

    [DllImport("kernel32")]
    private static extern int GetCurrentProcessId();

    [DllImport("libc")]
    private static extern int getpid();

    [DllImport("libc", BestFitMapping = false, ThrowOnUnmappableChar = true)]
    private static extern int unsetenv([MarshalAs(UnmanagedType.LPStr)] string name);

    [DllImport("libc", BestFitMapping = false, ThrowOnUnmappableChar = true)]
    private static extern int setenv([MarshalAs(UnmanagedType.LPStr)] string name, [MarshalAs(UnmanagedType.LPStr)] string value, int overwrite);
}
