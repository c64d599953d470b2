<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns="http://tizen.org/ns/packages" package="org.example.planted" version="1.0.0" api-version="6">
  <profile name="common" />
  <ui-application appid="org.example.planted.Gallery" exec="PlantedApp.dll" type="dotnet" multiple="false" taskmanage="true" nodisplay="false">
    <label>Gallery &amp; more</label>
  </ui-application>
</manifest>
