using System;
using System.Collections.Generic;
using System.Linq;
using GcTest.Interop;
using GcTest.Trees;

namespace GcTest.Mutator.Tests;

/// <summary>Tests of what only managed code can see. The argument is the path of libgctest.so.</summary>
internal static class Program
{
    private static int Main(string[] args)
    {
        Library.Load(args[0]);
        Action[] tests = [TreesFillLevelByLevel, SizesCountTheFillerOf32BitArm, AChangedMarkIsFound, ExceptionsBecomeStatuses, AFreedHandleIsAnErrorWithAMessage];
        foreach (Action test in tests)
        {
            test();
            Console.WriteLine($"ok {test.Method.Name}");
        }

        return 0;
    }

    private static void Expect<T>(T expected, T actual, string what)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual))
        {
            throw new InvalidOperationException($"{what}: expected {expected}, found {actual}");
        }
    }

    private static void TreesFillLevelByLevel()
    {
        const int Trees = 3;
        var random = new Random(1);
        var mutator = new TreeMutator(Trees, Trees, 8);
        foreach (int nodes in Enumerable.Range(0, 150).Append(100_000))
        {
            (int Class, int Tree)[] entries = Enumerable.Range(0, nodes).Select(_ => (random.Next(Node.Classes), random.Next(Trees))).ToArray();
            mutator.Plant(Trees);
            for (int done = 0, count; done < nodes; done += count)
            {
                count = Math.Min(nodes - done, random.Next(2) == 0 ? StackBuffer.Length : random.Next(1, 40));
                Grow(mutator, entries.AsSpan(done, count).ToArray());
            }

            mutator.Settle([0, 1, 2]);
            for (int tree = 0; tree < Trees; tree++)
            {
                int[] classes = entries.Where(entry => entry.Tree == tree).Select(entry => entry.Class).Prepend(0).ToArray();
                ExpectSubtree((Node?)mutator[tree], 0, classes);
            }
        }
    }

    private static void Grow(TreeMutator mutator, (int Class, int Tree)[] entries)
    {
        int[] sorted = Enumerable.Range(0, entries.Length).OrderBy(index => entries[index].Tree).ToArray();
        mutator.Grow(
            entries.Select((entry, index) => new PlacedNode(entry.Class, Array.IndexOf(sorted, index))).ToArray(),
            sorted.GroupBy(index => entries[index].Tree).Select(tree => new TreeShare(tree.Key, tree.Count())).ToArray());
    }

    /// <summary>With the root as number 0, node x is a child of node (x - 1) / 2, and nothing else is linked.</summary>
    private static void ExpectSubtree(Node? node, int number, int[] classes)
    {
        Expect(number < classes.Length ? Node.OfClass(classes[number]).GetType() : null, node?.GetType(), $"node {number}");
        if (node is not null)
        {
            ExpectSubtree(node.Left, (2 * number) + 1, classes);
            ExpectSubtree(node.Right, (2 * number) + 2, classes);
        }
    }

    /// <summary>On a stand-in heap that has 32-bit ARM's sizes, and pads as that runtime does.</summary>
    private static void SizesCountTheFillerOf32BitArm()
    {
        int[] bareSizes = [16, 28, 44, 100, 196, 340];
        int[] defaultProfileThresholds = [84, 785, 946, 994, 999, 1000];
        foreach (long start in new[] { 0, 4 })
        {
            long address = start;
            object? Allocate(int sizeClass)
            {
                bool needsFiller = sizeClass > 0 && address % 8 != 0;
                address += bareSizes[sizeClass] + (needsFiller ? 12 : 0);
                return null;
            }

            long[] sizes = Enumerable.Range(0, Node.Classes).Select(sizeClass => (long)ObjectSize.Measure(sizeClass, Allocate, () => address)).ToArray();
            Expect("16 40 56 112 208 352", string.Join(' ', sizes), "sizes");

            (var random, long before, long planned) = (new Random(1), address, 0);
            for (int node = 0; node < 100_000; node++)
            {
                int draw = random.Next(1000);
                int sizeClass = Array.FindIndex(defaultProfileThresholds, threshold => draw < threshold);
                _ = Allocate(sizeClass);
                planned += sizes[sizeClass];
            }

            Expect(100.0, Math.Round(100.0 * (address - before) / planned, 1), "percent of the planned bytes");
        }
    }

    private static void AChangedMarkIsFound()
    {
        var mutator = new TreeMutator(1, 3, 1024);
        mutator.AllocateArrays(0, 0, 3, marked: true);
        Expect(3, mutator.CountIntact(0, 3), "untouched");
        ((byte[])mutator[0]!)[1000] = 0;
        mutator.Release(1, 2);
        Expect(1, mutator.CountIntact(0, 3), "one changed and one dropped");
    }

    private static void ExceptionsBecomeStatuses()
    {
        Expect(Status.OutOfMemory, Callback.Guard(int.MaxValue, static length => GC.KeepAlive(new long[length])), "too large");
        Expect(Status.Failed, Callback.Guard("größe", static text => throw new InvalidOperationException(text)), "thrown");
        Expect("InvalidOperationException: größe", MessageOf(Status.Failed), "message");
    }

    private static void AFreedHandleIsAnErrorWithAMessage()
    {
        var runtime = new ManagedRuntime();
        runtime.Dispose();
        Expect(Status.StaleHandle, Native.gctest_runtime_free(runtime.Handle), "second free");
        Expect(true, MessageOf(Native.gctest_host_serve(runtime.Handle)).Contains("handle", StringComparison.Ordinal), "message");
    }

    private static string MessageOf(Status status)
    {
        try
        {
            Library.Check(status);
            return "";
        }
        catch (InvalidOperationException error)
        {
            return error.Message;
        }
    }
}
