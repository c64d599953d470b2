namespace Tizen.System;

public static class Information
{
    public static bool TryGetValue<T>(string key, out T value)
    {
        object? known = key switch
        {
            "http://tizen.org/system/model_name" => "test double",
            "http://tizen.org/feature/platform.version" => "0.0",
            _ => null,
        };
        value = known is T typed ? typed : default!;
        return known is T;
    }
}
