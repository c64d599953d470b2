using System;
using System.Globalization;
using System.IO;
using GcTest.Interop;

namespace GcTest.RepeatingHost;

/// <summary>
/// For the leak tests: a host that serves many launches in one process, as the app does, and prints what
/// the process holds after each. The arguments are the path of libgctest.so and the number of launches.
/// </summary>
internal static class Program
{
    private static void Main(string[] args)
    {
        Library.Load(args[0]);
        using var runtime = new ManagedRuntime();
        for (int left = int.Parse(args[1], CultureInfo.InvariantCulture); left > 0; left--)
        {
            Library.Check(Native.gctest_host_serve(runtime.Handle));
            (long managedBytes, long nativeBytes) = (Holdings.ManagedBytes(), Holdings.NativeBytes());
            Console.WriteLine($"{ScenarioThreads()} {Holdings.GcHandles()} {managedBytes} {nativeBytes}");
        }
    }

    /// <summary>The runtime's own threads come and go, so only the library's are counted.</summary>
    private static int ScenarioThreads()
    {
        int threads = 0;
        foreach (string task in Directory.GetDirectories("/proc/self/task"))
        {
            try
            {
                threads += File.ReadAllText($"{task}/comm").StartsWith("gctest", StringComparison.Ordinal) ? 1 : 0;
            }
            catch (IOException)
            {
                // It ended meanwhile.
            }
        }

        return threads;
    }
}
