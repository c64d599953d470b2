using System;
using System.Runtime.CompilerServices;

namespace GcTest.Trees;

/// <summary>One node to allocate, as the library lays it out.</summary>
internal readonly struct Entry(byte sizeClass, byte tree)
{
    public readonly byte SizeClass = sizeClass;
    public readonly byte Tree = tree;
}

/// <summary>One worker's objects. After its constructor it allocates only what it is asked to.</summary>
internal sealed class TreeMutator(int treeCount, int slotCount, int arrayBytes)
{
    private const int MarkStride = 100;
    private const byte Mark = 0xFF;

    // The layout of a tally.
    private const int Roots = 0;
    private const int FirstClass = 1;
    private const int FirstKind = FirstClass + Node.Classes;
    private const int FirstTree = FirstKind + 4;

    /// <summary>
    /// Unused elements at each end of the arrays written for every node. The collector may move two
    /// workers' arrays side by side, and they must not share a cache line.
    /// </summary>
    private const int Padding = 16;

    private readonly GrowingTree[] _trees = new GrowingTree[treeCount + (2 * Padding)];
    private readonly ulong[] _tally = new ulong[FirstTree + treeCount + (2 * Padding)];
    private readonly object?[] _slots = new object?[slotCount];

    private Span<GrowingTree> Trees => _trees.AsSpan(Padding, treeCount);

    private Span<ulong> Tally => _tally.AsSpan(Padding, FirstTree + treeCount);

    public object? this[int slot] => _slots[slot];

    [MethodImpl(Edge.Optimised)]
    public void Plant(int count)
    {
        foreach (ref GrowingTree tree in Trees[..count])
        {
            tree = GrowingTree.Plant();
            Tally[Roots]++;
        }
    }

    [MethodImpl(Edge.Optimised)]
    public void Grow(ReadOnlySpan<Entry> entries)
    {
        Span<GrowingTree> trees = Trees;
        Span<ulong> byClass = Tally.Slice(FirstClass, Node.Classes);
        foreach (ref readonly Entry entry in entries)
        {
            Node node = Node.OfClass(entry.SizeClass);
            byClass[entry.SizeClass]++;
            trees[entry.Tree].Add(node);
        }
    }

    [MethodImpl(Edge.Optimised)]
    public void Settle(ReadOnlySpan<uint> slots)
    {
        for (int tree = 0; tree < slots.Length; tree++)
        {
            _slots[slots[tree]] = Trees[tree].Root;
            LetGo(tree);
        }
    }

    [MethodImpl(Edge.Optimised)]
    public void AllocateArrays(int kind, int first, int end, bool marked)
    {
        for (int slot = first; slot < end; slot++)
        {
            _slots[slot] = kind switch
            {
                0 => marked ? MarkedBytes() : new byte[arrayBytes],
                1 => new char[arrayBytes / sizeof(char)],
                2 => new int[arrayBytes / sizeof(int)],
                _ => new long[arrayBytes / sizeof(long)],
            };
            Tally[FirstKind + kind]++;
        }
    }

    public void Release(int first, int end) => Array.Clear(_slots, first, end - first);

    public int CountIntact(int first, int end)
    {
        int intact = 0;
        for (int slot = first; slot < end; slot++)
        {
            intact += _slots[slot] is Node || (_slots[slot] is byte[] array && HasMarks(array)) ? 1 : 0;
        }

        return intact;
    }

    /// <summary>Hands over the counts since the last call. A tree that a fault left unfinished is dropped.</summary>
    public void TakeTally(Span<ulong> counts)
    {
        for (int tree = 0; tree < treeCount; tree++)
        {
            LetGo(tree);
        }

        Tally.CopyTo(counts);
        Tally.Clear();
    }

    private void LetGo(int tree)
    {
        Tally[FirstTree + tree] += Trees[tree].Nodes;
        Trees[tree] = default;
    }

    [MethodImpl(Edge.Optimised)]
    private byte[] MarkedBytes()
    {
        byte[] array = new byte[arrayBytes];
        for (int offset = 0; offset < array.Length; offset += MarkStride)
        {
            array[offset] = Mark;
        }

        return array;
    }

    [MethodImpl(Edge.Optimised)]
    private static bool HasMarks(byte[] array)
    {
        int offset = 0;
        while (offset < array.Length && array[offset] == Mark)
        {
            offset += MarkStride;
        }

        return offset >= array.Length;
    }
}
