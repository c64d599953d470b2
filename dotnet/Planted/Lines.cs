using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace GcTest.Planted;

/// <summary>Every cause that has a site, at once. Tests find the guilty lines by their comments.</summary>
internal sealed class Lines
{
    private readonly Random _random = new(1);
    private readonly Part[][] _recent = new Part[4000][];
    private readonly GCHandle[] _pins = new GCHandle[200];
    private readonly List<object> _log = [];
    private readonly Order[] _catalogue = new Order[10_000];
    private object? _latest;
    private object? _other;

    public Lines()
    {
        for (int id = 0; id < _catalogue.Length; id++)
        {
            _catalogue[id] = new Order(id, 1000); // old, but not growing
        }
    }

    public void Serve(int request)
    {
        Share();
        Varied.Serve(request);
        Cache(request);
        Branch(request);
        BranchApart(request);
        if (request % 20 == 0)
        {
            Hold(request / 20);
        }

        if (request % 5000 == 4999)
        {
            Export();
            GC.Collect(); // induced
        }
    }

    /// <summary>Sizes are random, so that they cannot fall in step with the sampling.</summary>
    private void Share()
    {
        _latest = new Sixty[_random.Next(12_000)]; // sixty
        _latest = new Thirty[_random.Next(6000)]; // thirty
        _latest = new Ten[_random.Next(2000)]; // ten
    }

    private void Cache(int request)
    {
        _latest = new Part[_random.Next(9000)]; // dies young
        _recent[request % _recent.Length] = new Part[_random.Next(1000)]; // survives
    }

    /// <summary>With a profile, the JIT inlines this and puts the second line's code first.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Branch(int request)
    {
        int size = _random.Next(8000);
        if (request % 10 == 0)
        {
            _other = new Twin[size]; // seldom
        }
        else
        {
            _latest = new Twin[size]; // often
        }
    }

    /// <summary>The map of its optimised code has no entry at these objects, and on .NET 10 none at these arrays.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    private void BranchApart(int request)
    {
        if (request % 10 == 0)
        {
            _other = new Block(); // seldom
        }
        else
        {
            _latest = new Block(); // often
        }

        if (request % 10 == 5)
        {
            var array = new Apart[2000]; // seldom
            _other = array;
        }
        else
        {
            var array = new Apart[2000]; // often
            _latest = array;
        }
    }

    private void Hold(int turn)
    {
        _log.Add(new short[_random.Next(2000)]); // grows
        if (turn % 2 == 0)
        {
            using var disposed = new Resource(); // disposed
            _latest = disposed;
        }

        ref GCHandle pin = ref _pins[turn % _pins.Length];
        if (pin.IsAllocated)
        {
            pin.Free();
        }

        byte[] buffer = new byte[_random.Next(3000)]; // stays pinned
        pin = GCHandle.Alloc(buffer, GCHandleType.Pinned);
        _latest = new Resource(); // finalized
    }

    private void Export()
    {
        var rows = new List<Order>();
        for (int row = 0; row < 100_000; row++)
        {
            rows.Add(_catalogue[0]); // large
        }

        _latest = rows;
    }

    private enum Part : byte { }

    private enum Twin : byte { }

    private enum Apart : byte { }

    private enum Sixty : byte { }

    private enum Thirty : byte { }

    private enum Ten : byte { }

    private sealed class Block
    {
        public State State { get; }
    }

    /// <summary>So large that a few of them are sampled often.</summary>
    private sealed unsafe class Resource : IDisposable
    {
        private State _state;

        ~Resource() => _state.Bytes[0] = 1;

        public void Dispose() => GC.SuppressFinalize(this);
    }

    private unsafe struct State
    {
        public fixed byte Bytes[1000];
    }
}
