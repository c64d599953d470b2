using System;

namespace GcTest.Scenarios;

/// <summary>The 64-bit words of one call from Rust. The last is where its answer goes.</summary>
internal readonly unsafe struct Call(IntPtr words, uint count)
{
    private Span<ulong> Words => new((void*)words, (int)count);

    public Span<long> AnswerWords => new((void*)Words[^1], 4);

    public int Int(int index) => (int)Words[index];

    public void* Address(int index) => (void*)Words[index];

    /// <summary>A slice takes two words: its address, then its length.</summary>
    public Span<T> Slice<T>(int index)
        where T : unmanaged => new(Address(index), Int(index + 1));

    /// <summary>An answer has up to 32 bytes.</summary>
    public void Answer<T>(T value)
        where T : unmanaged => new Span<T>((void*)Words[^1], 32 / sizeof(T))[0] = value;
}
