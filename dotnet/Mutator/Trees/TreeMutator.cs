using System;
using System.Runtime.CompilerServices;

namespace GcTest.Trees;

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
    /// Unused elements at each end of the tally, which is written for every node. The collector may move
    /// two workers' tallies side by side, and they must not share a cache line.
    /// </summary>
    private const int Padding = 16;

    private readonly GrowingTree[] _trees = new GrowingTree[treeCount];
    private readonly ulong[] _tally = new ulong[FirstTree + treeCount + (2 * Padding)];
    private readonly object?[] _slots = new object?[slotCount];

    private Span<ulong> Tally => _tally.AsSpan(Padding, FirstTree + treeCount);

    public object? this[int slot] => _slots[slot];

    [MethodImpl(Callback.Optimised)]
    public void Plant(int count)
    {
        foreach (ref GrowingTree tree in _trees.AsSpan(0, count))
        {
            tree = GrowingTree.Plant();
            Tally[Roots]++;
        }
    }

    [MethodImpl(Callback.Optimised)]
    public void Grow(ReadOnlySpan<PlacedNode> batch, ReadOnlySpan<TreeShare> shares)
    {
        StackBuffer buffer = default;
        Span<Node> nodes = StackBuffer.SpanOf(ref buffer);
        Allocate(batch, nodes);
        foreach (TreeShare share in shares)
        {
            _trees[share.Tree].Add(nodes[..share.Count]);
            nodes = nodes[share.Count..];
        }
    }

    [MethodImpl(Callback.Optimised)]
    public void Settle(ReadOnlySpan<uint> slots)
    {
        for (int tree = 0; tree < slots.Length; tree++)
        {
            _slots[slots[tree]] = _trees[tree].Root;
            LetGo(tree);
        }
    }

    [MethodImpl(Callback.Optimised)]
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

    [MethodImpl(Callback.Optimised)]
    private void Allocate(ReadOnlySpan<PlacedNode> batch, Span<Node> nodes)
    {
        Span<ulong> byClass = Tally.Slice(FirstClass, Node.Classes);
        foreach (PlacedNode planned in batch)
        {
            nodes[planned.Place] = Node.OfClass(planned.SizeClass);
            byClass[planned.SizeClass]++;
        }
    }

    private void LetGo(int tree)
    {
        Tally[FirstTree + tree] += (ulong)_trees[tree].Nodes;
        _trees[tree] = default;
    }

    [MethodImpl(Callback.Optimised)]
    private byte[] MarkedBytes()
    {
        byte[] array = new byte[arrayBytes];
        for (int offset = 0; offset < array.Length; offset += MarkStride)
        {
            array[offset] = Mark;
        }

        return array;
    }

    [MethodImpl(Callback.Optimised)]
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
