using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using GcTest.Trees;

namespace GcTest.BareLoop;

/// <summary>
/// The limit that scripts/bench holds gctest to: the same objects, dropped as soon as they are made.
/// With no argument it is the empty program that start-up is compared with.
/// </summary>
internal static class Program
{
    private static void Main(string[] args)
    {
        if (args.Length > 0)
        {
            Measure(args[0]);
        }
    }

    /// <summary>The file has a line for each thread: nodes, arrays, bytes an array, then the table's classes as digits.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Measure(string file)
    {
        Thread[] threads = File.ReadAllLines(file).Select(line => line.Split(' ')).Select(Worker).ToArray();
        Func<TimeSpan> paused = Bind.Static<Func<TimeSpan>>(typeof(GC), "GetTotalPauseDuration")!;
        Func<bool, long> allocated = Bind.Static<Func<bool, long>>(typeof(GC), "GetTotalAllocatedBytes", typeof(bool))!;
        using var process = Process.GetCurrentProcess();
        Allocate([0], 1, 1, 8);
        GC.Collect();

        (TimeSpan cpu, TimeSpan pause, long bytes) = (process.TotalProcessorTime, paused(), allocated(true));
        Array.ForEach(threads, thread => thread.Start());
        Array.ForEach(threads, thread => thread.Join());
        (bytes, pause, cpu) = (allocated(true) - bytes, paused() - pause, process.TotalProcessorTime - cpu);
        Console.WriteLine($"{(cpu - pause).Ticks * 100} {bytes}");
    }

    private static Thread Worker(string[] fields)
    {
        int[] counts = fields.Take(3).Select(field => int.Parse(field, CultureInfo.InvariantCulture)).ToArray();
        byte[] classes = fields[3].Select(digit => (byte)(digit - '0')).ToArray();
        return new Thread(() => Allocate(classes, counts[0], counts[1], counts[2]));
    }

    [MethodImpl(Callback.Optimised)]
    private static void Allocate(byte[] classes, int nodes, int arrays, int arrayBytes)
    {
        for (; nodes > 0; nodes -= classes.Length)
        {
            foreach (byte sizeClass in classes.AsSpan(0, Math.Min(nodes, classes.Length)))
            {
                GC.KeepAlive(Node.OfClass(sizeClass));
            }
        }

        for (; arrays > 0; arrays--)
        {
            GC.KeepAlive(new byte[arrayBytes]);
        }
    }
}
